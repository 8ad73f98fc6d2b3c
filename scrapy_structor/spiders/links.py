"""A page's links, each with its position in the DOM and its role."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from lxml.html import HtmlElement

from scrapy_structor.spiders.actions import is_action_link, is_session_switch
from scrapy_structor.spiders.urls import ParsedUrl, join_url, mask_numbers

MAX_LINKS_PER_PAGE = 50_000

_CONTEXT_DEPTH = 3
_MAX_PAGE_SIZE = 200

type UrlParser = Callable[[str], ParsedUrl | None]


@dataclass(slots=True, eq=False)
class Link:
    url: ParsedUrl
    text: str = ""
    context: str = ""  # the tags and classes of the element and its nearest ancestors
    relations: tuple[str, ...] = ()  # its `rel` attribute
    # Without class names, only markup in or text after it tells a card from a menu.
    is_card: bool = False
    image: str = ""  # the URLs of its thumbnail
    is_pagination: bool = False
    # For a pager's link to its first page, the id of the URL without the number.
    unpaged_id: int | None = None
    # For a link that every card of a list repeats, the main link of its card.
    card_link: Link | None = None

    @property
    def is_page_number(self) -> bool:
        """Whether it is certainly pagination, unlike `?buy=12`, which resembles it."""
        return self.is_pagination and (
            "next" in self.relations or self.text.isdecimal()
        )


class _NumberChange(NamedTuple):
    name: str  # of the parameter, or the path with its numbers masked
    old: int
    new: int

    @property
    def is_step(self) -> bool:
        """Whether it moves a page number by one, or an offset by one page."""
        step = abs(self.new - self.old)
        return 0 < step <= _MAX_PAGE_SIZE and self.old % step <= 1


def extract_links(root: HtmlElement, page: ParsedUrl, parse: UrlParser) -> list[Link]:
    """The links to other pages of the site, except those that change state."""
    base_url = _get_base_url(root, page)
    translations = _find_translations(root, page, parse)
    links = []
    for element in islice(root.iter("a", "area", "link"), MAX_LINKS_PER_PAGE):
        relations = tuple(element.get("rel", "").lower().split())
        if element.tag == "link" and "next" not in relations:
            continue
        url = _resolve_href(element, base_url, parse)
        if not url or url.site != page.site or url.is_file:
            continue
        if url.key in translations or url.path in translations:
            continue
        text = _get_text(element)
        if is_action_link(url, text, element.attrib) or is_session_switch(url, page):
            continue
        is_card = bool(len(element) or (element.tail or "").strip())
        context = _get_context(element) + " card" * is_card
        links.append(Link(url, text, context, relations, is_card, _get_image(element)))
    _mark_pagination(links, page)
    _mark_card_links([link for link in links if not link.is_pagination])
    return [x for x in links if x.is_pagination or "nofollow" not in x.relations]


def extract_canonical_url(
    root: HtmlElement, page: ParsedUrl, parse: UrlParser
) -> ParsedUrl | None:
    for element in root.iter("link"):
        if element.get("rel", "").lower() == "canonical":
            url = _resolve_href(element, _get_base_url(root, page), parse)
            # Misconfigured sites name their home page on every page.
            return url if url and (url.segments or url.parameters) else None
    return None


def _get_base_url(root: HtmlElement, page: ParsedUrl) -> str:
    base = root.find("head/base[@href]")
    return page.text if base is None else join_url(page.text, base.get("href"))


def _resolve_href(
    element: HtmlElement, base_url: str, parse: UrlParser
) -> ParsedUrl | None:
    href = element.get("href", "").strip()
    if not href or href[0] == "#":
        return None
    if href.startswith(("/", "http://", "https://")):  # cached across pages
        base_url = "/".join(base_url.partition("?")[0].split("/", 3)[:3])
    return parse(join_url(base_url, href))


def _find_translations(
    root: HtmlElement, page: ParsedUrl, parse: UrlParser
) -> set[str]:
    """The keys and paths of the page's other languages.

    Empty for a page that has no language itself, such as a language selector.
    """
    urls = [
        url
        for element in root.iterfind("head/link[@hreflang]")
        if element.get("hreflang") != "x-default"
        and (url := _resolve_href(element, page.text, parse))
    ]
    if not any(url.path == page.path for url in urls):
        return set()
    # With one path for all languages, a parameter selects the language.
    paths = {url.path for url in urls} - {page.path}
    return paths or {url.key for url in urls if page.key in (u.key for u in urls)}


def _get_text(element: HtmlElement) -> str:
    if text := " ".join("".join(element.itertext()).split()):
        return text
    image: HtmlElement = next(element.iter("img"), {})
    label = element.get("aria-label") or element.get("title")
    return str(label or image.get("alt") or image.get("src") or "")


def _get_image(element: HtmlElement) -> str:
    """With lazy loading, `src` is a placeholder and another attribute has the URL."""
    image: HtmlElement = next(element.iter("img"), {})
    return " ".join(value for name, value in image.items() if "src" in name)


def _get_context(element: HtmlElement) -> str:
    steps = [element, *islice(element.iterancestors(), _CONTEXT_DEPTH)]
    names = [f"{e.tag}.{e.get('class', '').strip().partition(' ')[0]}" for e in steps]
    return mask_numbers(" ".join(names))


def _mark_pagination(links: list[Link], page: ParsedUrl) -> None:
    """Pagination links differ from the page's URL in one number.

    So do numeric facets, page sizes and record ids, so only the likeliest group of
    such links is marked. Of equal groups, the last wins: a pager follows its list.
    """
    groups: dict[str, list[tuple[Link, _NumberChange]]] = defaultdict(list)
    changes = {}
    for link in links:
        link.is_pagination = "next" in link.relations
        if change := _find_number_change(link.url, page):
            changes[link] = change
            groups[change.name].append((link, change))
    pagers = [pager for group in groups.values() if (pager := _filter_pager(group))]
    for link in max(reversed(pagers), key=_rank_pager, default=[]):
        link.is_pagination = True
        change = changes[link]
        if change.new <= 1 and (change.new < change.old or link.text == "1"):
            link.unpaged_id = _remove_number(link.url, change).id


def _remove_number(url: ParsedUrl, change: _NumberChange) -> ParsedUrl:
    parameters = tuple(pair for pair in url.parameters if pair[0] != change.name)
    if parameters != url.parameters:
        return replace(url, parameters=parameters)
    return replace(url, path=url.path.replace(url.stem, url.unpaged_stem, 1) or "/")


def _filter_pager(group: list[tuple[Link, _NumberChange]]) -> list[Link]:
    """The links of the group that a pager could have."""
    is_first_page = not group[0][1].old
    labels = {link.text for link, _ in group}
    has_numbers = "0" not in labels and ("2" in labels or not is_first_page)
    worded_count = len({change for link, change in group if not link.text.isdecimal()})
    # "Next" and "Last", and on later pages "First" and "Previous" too.
    has_words = worded_count <= (2 if is_first_page else 4)
    return [
        link
        for link, change in group
        if (has_numbers if link.text.isdecimal() else has_words and change.is_step)
    ]


def _rank_pager(pager: list[Link]) -> tuple[bool, bool, bool]:
    numbered_ids = {link.url.id for link in pager if link.text.isdecimal()}
    return (
        any("next" in link.relations for link in pager),
        any(x.url.id in numbered_ids and not x.text.isdecimal() for x in pager),
        bool(numbered_ids),
    )


def _find_number_change(url: ParsedUrl, page: ParsedUrl) -> _NumberChange | None:
    changes = set(url.parameters).difference(page.parameters)
    if url.path == page.path and len(changes) == 1:
        name, new = changes.pop()
        old = dict(page.parameters).get(name, "0")
    elif not changes and url.unpaged_stem != url.stem:
        name, new, old = mask_numbers(url.path), _get_last_number(url), "0"
        if url.unpaged_stem != page.stem:
            if url.unpaged_stem != page.unpaged_stem:
                return None
            old = _get_last_number(page)
    else:
        return None
    is_numeric = old.isdecimal() and new.isdecimal()
    return _NumberChange(name, int(old), int(new)) if is_numeric else None


def _get_last_number(url: ParsedUrl) -> str:
    return url.stem[len(url.stem.rstrip("0123456789")) :]


def _mark_card_links(links: list[Link]) -> None:
    """Sets `card_link` where one text recurs with a different URL after each card."""
    groups: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, link in enumerate(links):
        groups[link.context, link.text].append(index)
    for indexes in groups.values():
        if len({links[index].url.key for index in indexes}) < 2:
            continue
        pairs = list(_pair_with_previous(links, indexes))
        if len(pairs) < 2:
            continue
        [(context, _)] = Counter(main.context for _, main in pairs).most_common(1)
        main_links = [main for _, main in pairs if main.context == context]
        if len({main.url.key for main in main_links}) > 1:
            for index in indexes:
                links[index].card_link = main_links[0]
            for link, main in pairs:
                if main.context == context:
                    link.card_link = main


def _pair_with_previous(
    links: list[Link], indexes: list[int]
) -> Iterator[tuple[Link, Link]]:
    for index in indexes:
        if index and (previous := links[index - 1]).text != links[index].text:
            main = previous.card_link or previous
            if main.url.key != links[index].url.key:
                yield links[index], main
