"""A field's value on a page, whether the model, a selector or the store gave it."""

from collections.abc import Iterable
from typing import NamedTuple

from scrapy_structor.dom.candidates import Value
from scrapy_structor.selectors.selector import Match, Selector


class ExtractedValue(NamedTuple):
    value: Value
    confidence: float
    location: str | Match = ""  # an XPath, or the match that computes it on demand
    selectors: Iterable[Selector] = ()  # that could find it on the template's pages

    @property
    def xpath(self) -> str:
        return self.location if isinstance(self.location, str) else self.location.xpath


# By field name. A field that the page lacks is left out.
type ExtractedValues = dict[str, ExtractedValue]
