"""A page as it arrives, before any parsing."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from html import unescape
from itertools import islice
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from w3lib.encoding import html_to_unicode

from scrapy_structor.values import ParseContext
from scrapy_structor.values.currency import get_currency_codes

MAX_PAGE_CHARACTERS = 20_000_000
SUFFIXES = (".html", ".htm", ".xhtml")  # of saved pages

_ORIGIN = re.compile(r"[^/?#]*//[^/?#]*")
_LANGUAGE = re.compile(
    r"""<html\b[^>]{0,500}?lang=["']?([a-z]{2}(?:[-_][a-z]{2})?)""", re.I
)
_BASE_TAG = re.compile(
    r"""<(?:base|BASE)\s[^<>]{0,200}?\b(?i:href)\s*=\s*["']?\s*([^\s"'<>]+)"""
)
# It starts with a literal, which `re` finds many times faster than an alternation.
_CURRENCY_PROPERTY = re.compile(
    r"""urrency(?:_?(?:[iI]so)?_?(?:[cC]ode)?)(?:\\?["']|&quot;)?\s{0,9}"""
    r"""(?:[:=]\s{0,9}(?P<active>\{"active":)?|(?:[^<>]{0,80}?\s)?content=|>\s{0,40})"""
    r"""(?:\\?["']|&quot;)?(?P<code>[A-Z]{3})\b"""
    r"""|urrency["']?(?P<tag_end>\s{0,9}/?>)"""
)
_CONTENT_CODE = re.compile(r"""content=["']?([A-Z]{3})\b""")
_MAX_CURRENCY_PROPERTIES = 200


@dataclass(frozen=True, eq=False)
class Page:
    url: str
    html: str = field(repr=False)
    fetched_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    is_detail: bool = False  # declared so by the user; else the model decides

    @classmethod
    def from_utf8(cls, url: str, html: str, utf8: bytes, is_detail: bool) -> Page:
        """Encoding the text again would take half as long as scanning it."""
        page = cls(url, html, is_detail=is_detail)
        page.__dict__["utf8"] = utf8
        return page

    @cached_property
    def utf8(self) -> bytes:
        return self.html.encode(errors="replace")

    @cached_property
    def site(self) -> str:
        """The host or, for a saved file, its directory."""
        origin = _ORIGIN.match(self.url)
        site = (origin and _get_host(origin[0])) or _get_directory(self.url)
        return site.encode(errors="replace").decode()

    @cached_property
    def base_url(self) -> str:
        """The first `<base href>` outside a comment, or else the page's URL."""
        html = self.html
        head_end = html.find("</head>")
        matches = _BASE_TAG.finditer(html, 0, head_end if head_end > 0 else len(html))
        for base in islice(matches, 5):
            if html.rfind("<!--", 0, base.start()) <= html.rfind(
                "-->", 0, base.start()
            ):
                with suppress(ValueError):
                    return urljoin(self.url, unescape(base[1]))
        return self.url

    @cached_property
    def declared_currency(self) -> str | None:
        """The code in the page's structured data, or the only one in its scripts."""
        price_codes: Counter[str] = Counter()
        script_codes = set()
        matches = _CURRENCY_PROPERTY.finditer(self.html)
        for match in islice(matches, _MAX_CURRENCY_PROPERTIES):
            prefix = self.html[max(match.start() - 120, 0) : match.start()]
            code = match["code"]
            if match["tag_end"]:  # the content attribute precedes the property
                content = _CONTENT_CODE.search(prefix.rpartition("<")[2])
                code = content[1] if content else None
            if not code or code not in get_currency_codes():
                continue
            if prefix.endswith(("priceC", "price:c")) or match["active"]:
                price_codes[code] += 1
            script_codes.add(code)
        # Several codes are a currency selector, or offers for several countries.
        if price_codes:
            [(code, count)] = price_codes.most_common(1)
            return code if 2 * count > price_codes.total() else None
        return script_codes.pop() if len(script_codes) == 1 else None

    def create_context(self, day_first: bool | None = None) -> ParseContext:
        match = _LANGUAGE.search(self.html, 0, 4000)
        language = match[1].lower().replace("_", "-") if match else ""
        return ParseContext(self.url, language, self.fetched_at, day_first, self)


def parse_site_name(name: str) -> str:
    """A user may give its host, any URL, or the directory of its saved pages."""
    if (directory := Path(name).expanduser()).is_dir():
        name = (directory.resolve() / "page").as_uri()
    try:
        return Page(name if "://" in name else f"//{name}", "").site
    except ValueError:
        return name


@lru_cache(maxsize=1024)
def _get_host(origin: str) -> str:
    return (urlsplit(origin).hostname or "").removeprefix("www.")


def _get_directory(url: str) -> str:
    return urlsplit(url).path.rpartition("/")[0]


def decode_html(body: bytes) -> str:
    return html_to_unicode(None, body)[1]
