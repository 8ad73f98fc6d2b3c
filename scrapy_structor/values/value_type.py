"""The interface of a value type, and the context in which it parses."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Protocol


class PageDeclarations(Protocol):
    """Properties that need a pass over the page, and so are read only on demand."""

    @property
    def base_url(self) -> str: ...

    @property
    def declared_currency(self) -> str | None: ...


@dataclass(frozen=True, slots=True)
class ParseContext:
    """The page's properties that disambiguate a text."""

    url: str = ""
    language: str = ""  # the page's own tag, in lower case: "en-gb"
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    day_first: bool | None = None  # the site's date order, where its pages show one
    page: PageDeclarations | None = field(default=None, compare=False, repr=False)

    @property
    def base_url(self) -> str:
        """The URL that relative links are resolved against."""
        return self.page.base_url if self.page else self.url

    @property
    def declared_currency(self) -> str | None:
        return self.page.declared_currency if self.page else None

    @property
    def country(self) -> str:
        """The two-letter code in the host's suffix or the language tag, if any."""
        host = self.url.partition("//")[2].partition("/")[0].partition(":")[0]
        suffix = host.rpartition(".")[2].lower()
        if suffix == "co" and not self.language.startswith("es"):  # sold as a ".com"
            suffix = ""
        if len(suffix) == 2 and suffix.isalpha() and suffix not in _GENERIC_SUFFIXES:
            return "gb" if suffix == "uk" else suffix
        return self.language.partition("-")[2]


_GENERIC_SUFFIXES = frozenset({"ai", "cc", "fm", "io", "me", "tv"})


@dataclass(frozen=True, slots=True)
class ValueType:
    """A type of value.

    `parse` gives the typed value of a bare text, or None. `find` gives the parts of a
    longer text that are worth parsing; free text has no format to search for.
    """

    name: str
    parse: Callable[[str, ParseContext], Any]
    find: Callable[[str], list[str]] | None = None
