"""URL normalization, and the parts of a URL that the frontier compares."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, lru_cache
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

from scrapy.linkextractors import IGNORED_EXTENSIONS
from w3lib.url import safe_url_string

from scrapy_structor.spiders.database import compute_id

MAX_URL_LENGTH = 2083

_TRACKING_PARAMETER = re.compile(r"(utm_\w+|gclid|fbclid|msclkid|srsltid|_ga|_gl)$")
_PATH_PARAMETER = re.compile(r";(\w+)=([^/;]*)")
_SESSION_ID = re.compile(r"(?=.*\d)[\w.-]{8,}")
_MIN_SESSION_LINK_SHARE = 0.6
_FRONT_CONTROLLER = re.compile(r"/?(?:index\.\w+)?")
_ROUTE = re.compile(r"\D+")
_PATH_ENDING = re.compile(r"(?:/index)?\.\w{2,5}$|/$")
_PAGE_SUFFIX = re.compile(r"[/_,-]{1,2}(?:[^\W\d_]{1,10}[/_=-]?)?\d+$")
_FILE_EXTENSIONS = {*IGNORED_EXTENSIONS, "gz", "json", "txt", "xml"}
_NUMBER = re.compile(r"\d+")


@dataclass(frozen=True, eq=False)
class ParsedUrl:
    text: str  # the URL to request: no fragment and no tracking parameters
    site: str  # the host without `www.`, with the port unless it is a default one
    path: str
    segments: tuple[str, ...]
    parameters: tuple[tuple[str, str], ...]  # sorted, without session ids

    @cached_property
    def key(self) -> str:
        """Equal for URLs that differ only in scheme, encoding or parameter order."""
        return f"{self.site}{self.path}?{'&'.join(map('='.join, self.parameters))}"

    @cached_property
    def id(self) -> int:
        return compute_id(self.key)

    @cached_property
    def stem(self) -> str:
        """The path without its trailing slash or extension."""
        return _PATH_ENDING.sub("", self.path)

    @cached_property
    def unpaged_stem(self) -> str:
        """`stem` without what may be a page number: `/2`, `/page/2` or `-p2`."""
        return _PAGE_SUFFIX.sub("", self.stem)

    @cached_property
    def is_file(self) -> bool:
        return self.path.rpartition(".")[2].lower() in _FILE_EXTENSIONS

    @cached_property
    def pattern(self) -> str:
        """Such as `/product/*/9?color`, where `9` is a number and `*` is any text."""
        shapes = ["9" if segment.isdecimal() else "*" for segment in self.segments]
        if self.prefix:
            shapes[0] = self.prefix
        return f"/{'/'.join(shapes)}?{'&'.join(dict(self.parameters))}"

    @cached_property
    def prefix(self) -> str:
        """The first path segment, unless it is the whole URL."""
        is_shared = len(self.segments) > 1 or (self.segments and self.parameters)
        return mask_numbers(self.segments[0]) if is_shared else ""

    @cached_property
    def tokens(self) -> dict[str, str]:
        """The parts that may identify a record, by position or parameter name."""
        tokens = {f"?{name}": value for name, value in self.parameters}
        for index, segment in enumerate(reversed(self.segments)):
            tokens[f"/{index}"] = segment
        if number := _NUMBER.search(self.path):
            tokens["number"] = number[0]
        return tokens


@lru_cache(maxsize=8192)
def parse_url(
    url: str, session_names: frozenset[str] = frozenset()
) -> ParsedUrl | None:
    """Returns None unless `url` is a valid, absolute HTTP or HTTPS URL."""
    try:
        url = safe_url_string(url.partition("#")[0])
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not host or len(url) > MAX_URL_LENGTH:
        return None
    site = host.removeprefix("www.")
    if port not in (None, 80, 443):
        site += f":{port}"
    parameters = parse_qsl(parts.query, True, errors="backslashreplace")
    parameters += _PATH_PARAMETER.findall(parts.path)
    tracking_names = {name for name, _ in parameters if _TRACKING_PARAMETER.match(name)}
    ignored_names = tracking_names | session_names
    path = unquote(_PATH_PARAMETER.sub("", parts.path), errors="backslashreplace")
    parameters = [pair for pair in parameters if pair[0] not in ignored_names]
    segments = tuple(filter(None, path.split("/")))
    if (
        parameters
        and _FRONT_CONTROLLER.fullmatch(path)
        and _ROUTE.fullmatch(parameters[0][1])
    ):
        # In `index.php?route=product&id=1`, the first parameter acts as the path.
        segments = ("=".join(parameters.pop(0)).replace("/", ":"),)
        path = f"/{segments[0]}"
    text = remove_parameters(url, tracking_names)
    return ParsedUrl(text, site, path or "/", segments, tuple(sorted(set(parameters))))


@lru_cache(maxsize=8192)
def join_url(base_url: str, reference: str) -> str:
    """Returns an empty string if either is malformed."""
    try:
        return urljoin(base_url, reference)
    except ValueError:
        return ""


def remove_parameters(url: str, names: Collection[str]) -> str:
    """Leaves the order and encoding of the other parameters unchanged."""
    if not names:
        return url
    path, _, query = url.partition("?")
    path = _PATH_PARAMETER.sub(
        lambda match: "" if match[1] in names else match[0], path
    )
    query = "&".join(
        pair for pair in query.split("&") if pair.partition("=")[0] not in names
    )
    return f"{path}?{query}" if query else path


def find_session_names(urls: Collection[ParsedUrl]) -> set[str]:
    """The parameters that carry one opaque value in most of a page's links."""
    counts = Counter(parameter for url in urls for parameter in url.parameters)
    return {
        name
        for (name, value), count in counts.items()
        if count >= max(_MIN_SESSION_LINK_SHARE * len(urls), 2)
        and _SESSION_ID.fullmatch(value)
    }


@lru_cache(maxsize=8192)
def mask_numbers(text: str) -> str:
    return _NUMBER.sub("9", text)
