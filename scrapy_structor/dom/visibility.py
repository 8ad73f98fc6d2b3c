"""Whether a person sees an element, from its attributes and the page's own CSS.

External stylesheets are not fetched. Rules inside `@media` and rules with
pseudo-classes or attribute selectors depend on the reader, so they are skipped.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import IntFlag
from typing import NamedTuple

from scrapy_structor.dom.tree import Element, Tree

_MAX_STYLE_LENGTH = 1_000_000
_MAX_RULES_PER_KEY = 50
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_BRACE = re.compile(r"([{}])")
_DECLARATION = re.compile(
    r"(?<![\w-])(display|visibility|text-decoration)(?:-line)?\s*:([^;]{1,80})", re.I
)
_SIMPLE_SELECTOR = re.compile(r"[\w\s.#>-]{1,300}")
_SELECTOR_PART = re.compile(r"[.#]?[\w-]+")
_STRUCK_TAGS = ("del", "s", "strike")


class Appearance(IntFlag):
    HIDDEN = 1
    STRUCK = 2
    DISABLED = 4


class _Rule(NamedTuple):
    precedence: tuple[int, ...]  # specificity, then source order
    subject: frozenset[str]  # its tag, .classes and #id
    ancestors: frozenset[str]  # theirs, in any order
    declarations: list[tuple[str, str]]


class Stylesheet:
    """The rules of a page's `<style>` elements that hide or strike out text."""

    def __init__(self, tree: Tree) -> None:
        sources = (e.source.text or "" for e in tree.elements if e.tag == "style")
        self._rules: dict[str, list[_Rule]] = defaultdict(list)  # by a subject's key
        self._ancestor_keys: set[str] = set()  # that any rule asks for
        self._inherited: dict[Element | None, frozenset[str]] = {None: frozenset()}
        for rule in _parse_rules("".join(sources)[:_MAX_STYLE_LENGTH]):
            if len(rules := self._rules[min(rule.subject)]) < _MAX_RULES_PER_KEY:
                rules.append(rule)
                self._ancestor_keys |= rule.ancestors

    def compute_appearance(self, element: Element) -> int:
        """The element's own `Appearance` flags. Call it for its ancestors first."""
        attributes = element.source.attrib
        declarations = self._match_declarations(element) if self._rules else []
        if style := attributes.get("style"):
            declarations += _DECLARATION.findall(style.lower())
        flags = 0
        if declarations:
            values = dict(sorted(declarations, key=lambda pair: "!" in pair[1]))
            if "none" in values.get("display", "") or (
                "hidden" in values.get("visibility", "")
            ):
                flags |= Appearance.HIDDEN
            if "line-through" in values.get("text-decoration", ""):
                flags |= Appearance.STRUCK
        if "hidden" in attributes:
            flags |= Appearance.HIDDEN
        if element.tag in _STRUCK_TAGS:
            flags |= Appearance.STRUCK
        if "disabled" in attributes or attributes.get("aria-disabled") == "true":
            flags |= Appearance.DISABLED
        return int(flags)

    def _match_declarations(self, element: Element) -> list[tuple[str, str]]:
        keys, inherited = _list_keys(element), self._inherited[element.parent]
        self._inherited[element] = inherited | (keys & self._ancestor_keys)
        matching = [
            rule
            for key in self._rules.keys() & keys
            for rule in self._rules[key]
            if rule.subject <= keys and rule.ancestors <= inherited
        ]
        matching.sort(key=lambda rule: rule.precedence)
        return [pair for rule in matching for pair in rule.declarations]


def _parse_rules(css: str) -> Iterator[_Rule]:
    parts, depth = _BRACE.split(_COMMENT.sub("", css)), 0
    for index in range(1, len(parts), 2):
        depth = depth + 1 if parts[index] == "{" else max(depth - 1, 0)
        is_top_level_rule = (
            depth == 1 and parts[index] == "{" and parts[index + 2 : index + 3] == ["}"]
        )
        if is_top_level_rule and (
            declarations := _DECLARATION.findall(parts[index + 1].lower())
        ):
            for selector in parts[index - 1].rpartition(";")[2].split(","):
                *ancestors, subject = selector.replace(">", " ").split() or [""]
                keys = frozenset(_SELECTOR_PART.findall(subject))
                if keys and _SIMPLE_SELECTOR.fullmatch(selector):
                    order = selector.count("#"), selector.count("."), index
                    ancestor_keys = frozenset(
                        _SELECTOR_PART.findall(" ".join(ancestors))
                    )
                    yield _Rule(order, keys, ancestor_keys, declarations)


def _list_keys(element: Element) -> set[str]:
    classes = element.get("class").split()
    return {element.tag, f"#{element.get('id')}", *[f".{name}" for name in classes]}
