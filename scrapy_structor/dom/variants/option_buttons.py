"""Option lists that are rows of buttons, links or swatches, and no form controls."""

import re
from collections.abc import Iterator
from itertools import islice

from lxml.html import HtmlElement

from scrapy_structor.dom.variants.search import iter_positions

_LITERALS = "watch", "ize", "olor", "olour", "ariant", "ariation"
# These two patterns take `_split_words`' text. The first excludes "text-size-14".
_LIST_NAME = re.compile(
    r"(?<!text )(?<!font )(?<!bg )(?<!border )(?<!background )"
    r"\b(?:swatch\w*|sizes?|colou?rs?|variants?|variations?)\b"
    r"(?! (?:\d|x*[sml]\b|sm|md|lg|full|scheme|primary|secondary|guide|chart|info))"
)
_STATE = re.compile(
    r"\b(?:swatch\w*|(?:un)?select(?:ed|able)|active|checked|current)\b"
)
_SELECTED = re.compile(r"(?<!not )\bselected\b")
_ACTION = re.compile(
    r"\b(?:add|buy|cart|view|open|close|more|next|prev\w*|slide|share|zoom|info\w*)\b"
    r"|crease|crement|[?$€£¥₹]",
    re.IGNORECASE,
)
_UNAVAILABLE = re.compile(r"unselectable|unavailable|sold.?out|out.?of.?stock|disabled")
# A start tag, and at most two more before that of an option.
_LIST_START = re.compile(
    r"(?:<\w[^<>]{0,2000}+>[^<]{0,2000}+){0,3}?"
    r"""<(?:(?:a|button|li)\b|[^<>]{0,2000}?role="(?:radio|option))"""
)
_WORD_BOUNDARY = re.compile(r"[-_]+|(?<=[a-z])(?=[A-Z])")
_MAX_SEARCHED = 20  # occurrences of each literal, before the page is parsed
_MAX_ATTRIBUTE_LENGTH = 150
_MAX_OPTION_LENGTH = 40
_MAX_OPTION_COUNT = 100


def find_button_list(html: str, start: int, end: int) -> int:
    """Return the position of the first class or ID that may name a list, or `end`."""
    for literal in _LITERALS:
        positions = islice(iter_positions(html, literal, start, end), _MAX_SEARCHED)
        end = next((p for p in positions if _may_name_list(html, p)), end)
    return end


def _may_name_list(html: str, position: int) -> bool:
    quote = html.rfind('"', max(position - _MAX_ATTRIBUTE_LENGTH, 0), position)
    if quote < 0 or not html.endswith((" class=", " id="), 0, quote):
        return False
    name = html[quote + 1 : position].rpartition(" ")[2]
    name += html[position : position + 20].partition('"')[0].partition(" ")[0]
    return bool(
        _LIST_START.match(html, html.rfind("<", 0, quote))
        and _LIST_NAME.search(_split_words(name))
    )


def iter_button_lists(
    fragment: HtmlElement,
) -> Iterator[tuple[HtmlElement, list[tuple[str, bool]]]]:
    """Yield each list, with its options' texts and whether they are unavailable."""
    for container in fragment.xpath(f"//*[*[2] and not(*[{_MAX_OPTION_COUNT + 1}])]"):
        entries = list(container.iterchildren("*"))
        if len({entry.tag for entry in entries}) > 1:
            continue
        controls = [c for c in map(_get_control, entries) if c is not None]
        if len(controls) < len(entries) or not _LIST_NAME.search(
            _describe(container, container.getparent(), entries[0])
        ):
            continue
        texts = list(map(_get_option_text, controls))
        if (
            len(set(texts)) == len(entries)
            and all(0 < len(text) <= _MAX_OPTION_LENGTH for text in texts)
            and not any(map(_ACTION.search, texts))
            and _is_selectable(container, entries, controls)
        ):
            yield (
                container,
                list(zip(texts, map(_is_unavailable, entries), strict=True)),
            )


def _get_control(entry: HtmlElement) -> HtmlElement | None:
    """Return the entry's only control, or a list item that has none."""
    if entry.get("role") in ("radio", "option"):
        return entry
    match list(islice(entry.iter("a", "button", "input", "select"), 2)):
        case [control] if control.tag in ("a", "button"):
            return control
        case [] if entry.tag == "li":
            return entry
    return None


def _is_selectable(
    container: HtmlElement, entries: list[HtmlElement], controls: list[HtmlElement]
) -> bool:
    """A row of plain links, or a plain list, may be a menu or a specification."""
    descriptions = map(_describe, entries, controls, strict=True)
    if sum(bool(_SELECTED.search(text)) for text in descriptions) > 1:
        return False  # each entry is the only value of another option
    return all(
        control.tag == "button" or control.get("role") in ("button", "radio", "option")
        for control in controls
    ) or bool(_STATE.search(_describe(container, *entries, *controls)))


def _get_option_text(control: HtmlElement) -> str:
    labels = control.xpath(".//@title | .//@aria-label | .//@alt")
    text = " ".join(" ".join(control.itertext()).split()) or next(iter(labels), "")
    return text.rpartition(": ")[2].removesuffix(" - selected").strip()  # "Color: Red"


def _is_unavailable(entry: HtmlElement) -> bool:
    # A utility class such as "disabled:opacity-50" is on the available options too.
    names = " ".join(entry.xpath(".//@class")).lower().split()
    return bool(entry.xpath(".//@disabled | .//@aria-disabled[.='true']")) or any(
        _UNAVAILABLE.search(name) for name in names if ":" not in name
    )


def _describe(*elements: HtmlElement | None) -> str:
    values = (e.get(n, "") for e in elements if e is not None for n in ("class", "id"))
    return _split_words(" ".join(values))


def _split_words(names: str) -> str:
    """Turn "sizeList js-swatch" into "size list | js swatch"."""
    return _WORD_BOUNDARY.sub(" ", " | ".join(names.split())).lower()
