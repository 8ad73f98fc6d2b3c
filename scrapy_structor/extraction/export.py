"""A site's selectors as Python source. Page text enters it only through `repr`."""

from collections.abc import Iterable, Sequence
from textwrap import indent

from scrapy_structor.extraction.items import DEFAULT_MIN_CONFIDENCE
from scrapy_structor.induction.template import Template
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.selectors.selector import Selector

_MODULE = '''\
"""The selectors that scrapy-structor learned for one site.

    item = extract(response.url, response.text)

It needs the package scrapy-structor, but neither torch, the model nor the store.

A field takes the value of its first selector that finds one:

region    CSS for the elements to look in
inner     the steps from there down to the value: a tag, and a class or ""
source    its own text "node", the whole "element", an "@attribute", a property of
          JSON-LD or embedded JSON, or "blocks:" and the steps that a long text omits
extent    "one" entry, a "run" of neighbouring entries, or "all" of them
caption   the label that must precede it
cut       the operations that extract the bare value from that text
position  which of the values found it is, if there are `among` of them
"""

from scrapy_structor.exported import Locator, Selector, Template, item_of

SITE = {site!r}
VERTICAL = {vertical!r}
FIELDS = {fields!r}
MIN_CONFIDENCE = {min_confidence!r}  # a selector below it leaves its field empty

TEMPLATES = [
{templates}
]


def extract(url, html, evidence=False):
    """The page's item, or None where a crawl would have asked the model."""
    return item_of(TEMPLATES, VERTICAL, url, html, evidence, MIN_CONFIDENCE, FIELDS)
'''


def generate_module_source(
    site: str,
    vertical: ItemSchema,
    templates: Sequence[Template],
    min_confidence: float = DEFAULT_MIN_CONFIDENCE,
) -> str:
    return _MODULE.format(
        site=site,
        min_confidence=min_confidence,
        vertical=vertical.reference,
        fields=vertical.field_names,
        templates=indent("\n".join(map(_format_template, templates)), "    "),
    )


def _format_template(template: Template) -> str:
    selectors = (
        _format_block(f"{name!r}: [", map(_format_selector, selectors), "],")
        for name, selectors in template.selectors.items()
    )
    required = template.known.required or frozenset()
    parts = [
        _format_block("selectors={", selectors, "},"),
        f"passed_gate={template.passed_classifier!r},",
        f"detail_probability={round(template.detail_probability, 3)!r},",
        f"day_first={template.day_first!r},",
        f"typical={template.typical_words!r},",
        "# A page fits if it has this many fields, all of the required features, and",
        "# no feature that is in neither list.",
        f"least_filled={template.min_value_count!r},",
        _format_block("required_features=[", _format_strings(required), "],"),
        _format_block(
            "features=[", _format_strings(template.known.seen - required), "],"
        ),
    ]
    return _format_block("Template(", parts, "),")


def _format_strings(strings: Iterable[str]) -> list[str]:
    return [f"{string!r}," for string in sorted(strings)]


def _format_selector(selector: Selector) -> str:
    locator = selector.locator
    locator_arguments = [
        f"region={locator.region!r},",
        f"tag={locator.tag!r},",
        f"inner={locator.steps!r},",
        f"source={locator.source!r},",
        f"extent={locator.extent!r},",
        f"caption={locator.label_text!r},",
    ]
    arguments = [
        _format_block("Locator(", locator_arguments, "),"),
        f"cut={selector.transform!r},",
        f"position={selector.position!r},",
        f"among={selector.value_count!r},",
        f"confidence={selector.confidence!r},",
    ]
    return _format_block("Selector(", arguments, "),")


def _format_block(opening: str, lines: Iterable[str], closing: str) -> str:
    if not (inner := "\n".join(lines)):
        return opening + closing
    return f"{opening}\n{indent(inner, '    ')}\n{closing}"
