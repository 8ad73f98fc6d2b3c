"""Structural features of raw HTML, computed without building a tree.

The features are stored: after a change, raise the version in `storage.revision`.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain

from scrapy_structor.dom.tree import PRESENTATION_ATTRIBUTES
from scrapy_structor.induction.known_features import NAME, TEXT
from scrapy_structor.values.currency import get_sign_pattern

MAX_TEXT_LENGTH = 80  # a longer text is prose, and no label, badge or price
_MAX_CACHED_KEY_LENGTH = 300
_MAX_CACHE_SIZE = 20_000
_MAX_NAME_LENGTH = 200
_MAX_RULE_LENGTH = 1000

_TAG_NAME = re.compile(r"/?[a-zA-Z][\w:-]{0,40}")
_ATTRIBUTE = re.compile(
    r"""([^\s=/"']++)(?:\s*+=\s*+(?:"([^"]*+)"?|'([^']*+)'?|(\S*+)))?"""
)
# Without its URLs and other data, a tag has usually been on an earlier page.
_OTHER_ATTRIBUTES = re.compile(
    rf""" (?!(?:{"|".join(PRESENTATION_ATTRIBUTES)})=)[a-z-]{{1,40}}+="[^"]*+\""""
)
_DIGITS = re.compile(r"\d(?:[\d.,]*\d)?")
_IDENTIFIER = re.compile(r"[a-z]*+\d[a-z\d]*")  # a serial number or a hash
_CENTS = re.compile(r"(?<![\w.,])\d[\d.,]*[.,]\d\d(?![\w.,])")
_BOOLEAN_ATTRIBUTES = ("hidden", "disabled")
_STATE_ATTRIBUTES = ("aria-hidden", "aria-disabled")
_VISIBILITY_STYLE = re.compile(
    r"display:none|visibility:(?:hidden|collapse)|line-through"
    r"|(?<![\w-])(?:opacity|font-size):0(?![.\d])"
)
# Searching a style sheet is fast only for a pattern that starts with a literal.
_VISIBILITY_DECLARATIONS = (
    re.compile(r"display\s*+:\s*+none"),
    re.compile(r"visibility\s*+:\s*+(?:hidden|collapse)"),
    re.compile(r"line-through"),
)


class FeatureCache(dict[str, tuple[str, ...]]):
    """Memoizes `compute`. Most tags and texts of a page were on the previous one."""

    def __init__(self, compute: Callable[[str], Iterable[str]]) -> None:
        self._compute = compute

    def __missing__(self, key: str) -> tuple[str, ...]:
        features = tuple(self._compute(key))
        if len(key) <= _MAX_CACHED_KEY_LENGTH:
            if len(self) >= _MAX_CACHE_SIZE:
                self.clear()
            self[key] = features
        return features

    def get_features(self, keys: Iterable[str]) -> Iterator[str]:
        return chain.from_iterable(map(self.__getitem__, keys))


def normalize_text(text: str) -> str:
    """Returns `text` in lower case, with 9 for each number and single spaces."""
    return _DIGITS.sub("9", " ".join(text.lower().split()))


@lru_cache(maxsize=4096)
def describe_classes(attribute: str) -> str:
    """Returns two components: the first class name, and the others."""
    first, _, others = _normalize_names(attribute[:_MAX_NAME_LENGTH]).partition(" ")
    return f"{NAME}{first}{NAME}{others}"


def describe_element(tag: str, attributes: Iterable[tuple[str, str]]) -> str:
    """Returns the components for the tag with its visibility, and for its classes."""
    items = [item for item in attributes if item[0] in PRESENTATION_ATTRIBUTES]
    return _describe_element(tag, *items)


@lru_cache(maxsize=4096)
def _describe_element(tag: str, *items: tuple[str, str]) -> str:
    attributes = dict(items)
    states = [name for name in _BOOLEAN_ATTRIBUTES if name in attributes]
    states += (name for name in _STATE_ATTRIBUTES if attributes.get(name) == "true")
    if style := attributes.get("style"):
        states += _VISIBILITY_STYLE.findall("".join(style.lower().split()))
    return " ".join([tag, *states]) + describe_classes(attributes.get("class", ""))


def describe_tag(source: str) -> str:
    """`describe_element` for what stands between "<" and ">". "" if it is no tag."""
    return _describe_reduced_tag(_OTHER_ATTRIBUTES.sub("", source))


@lru_cache(maxsize=4096)
def _describe_reduced_tag(source: str) -> str:
    if not (name := _TAG_NAME.match(source)):
        return ""
    attributes = [
        (key.lower(), double_quoted or single_quoted or bare)
        for key, double_quoted, single_quoted, bare in _ATTRIBUTE.findall(
            source, name.end()
        )
    ]
    return describe_element(name[0].lower(), attributes)


@lru_cache(maxsize=32)
def find_visibility_rules(style_sheet: str) -> tuple[str, ...]:
    """Returns a feature for each CSS rule that hides or strikes out an element."""
    features = []
    for index, pattern in enumerate(_VISIBILITY_DECLARATIONS):
        for match in pattern.finditer(style_sheet):
            start = max(match.start() - _MAX_RULE_LENGTH, 0)
            rule = style_sheet[start : match.start()].rpartition("}")[2]
            selector = rule.rpartition("{")[0][-_MAX_NAME_LENGTH:]
            features.append(f"rule {index}{NAME}{_normalize_names(selector)}")
    return tuple(features)


@lru_cache(maxsize=4096)
def _normalize_names(names: str) -> str:
    return " ".join(_IDENTIFIER.sub("9", names.lower()).split())


def find_amounts(text: str) -> list[str]:
    """Returns the numbers in a text with a currency sign, or else those with cents."""
    if not _DIGITS.search(text):
        return []
    return (_DIGITS if get_sign_pattern().search(text) else _CENTS).findall(text)


def describe_text(text: str) -> str:
    """Returns the component for a text node. All long texts have the same."""
    text = text.strip()
    return TEXT + (normalize_text(text) if len(text) <= MAX_TEXT_LENGTH else "…")
