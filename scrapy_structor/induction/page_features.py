"""Features of a whole page, for values that may appear outside the regions read."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import compress

from scrapy_structor.dom.page import Page
from scrapy_structor.induction.html_features import (
    MAX_TEXT_LENGTH,
    FeatureCache,
    describe_classes,
    describe_tag,
    describe_text,
    find_amounts,
    find_visibility_rules,
    normalize_text,
)
from scrapy_structor.induction.known_features import NAME, SEPARATOR, TEXT, Features
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.selectors.scan import JSON_LD_SCRIPTS, Scan, Scanner
from scrapy_structor.values import ParseContext
from scrapy_structor.values.availability import AVAILABILITY

HIDDEN_ELEMENTS = "[hidden], [aria-hidden=true], [style*=none], [style*=hidden]"
_MARKED_ELEMENTS = "del, s, strike, [style*=line-through], [disabled]"
_TEXTS = ":not(script):not(style)::text"
_CLASSES = "[class]::attr(class)"
_HEADERS = "th::text", "dt::text"
_PROPERTIES = "[itemprop]::attr(itemprop)", "[property]::attr(property)"
_STYLE_SHEETS, _SCRIPTS = "style::text", "script::text"
PAGE_QUERIES = (
    HIDDEN_ELEMENTS,
    _MARKED_ELEMENTS,
    _TEXTS,
    _CLASSES,
    *_HEADERS,
    *_PROPERTIES,
    _STYLE_SHEETS,
    _SCRIPTS,
    JSON_LD_SCRIPTS,
)

# The absence of these counts too. The others come and go with a page's content.
REQUIRED_PREFIXES = ("marked ", "value of ")

_FIRST_WORD = re.compile(r"\w*")
_LABEL = re.compile(r"([^\W\d][^:：]{0,30})[:：](?!/)")
_CLASS_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_VALUE_FOLLOWS = re.compile(r"\s*(?:$|\W{0,3}\d|[A-Z]{1,3}\W?\d)")
_FILLED_JSON_KEY = re.compile(r'"(\w{1,40})"\s*+:\s*+(?!""|null|\[\s*+\])')
_SELF_EVIDENT_TYPES = (AVAILABILITY.name, "isbn")  # a value needs no label
_MAX_COUNT = 3
_EMPTY_CONTEXT = ParseContext()


class _PageFeatureExtractor:
    """Describes a page's vocabulary: class names, labels, properties and visibility.

    On most sites new class names and labels keep coming, and so count as variable.
    Those that one of `fields` declares are first components, which always count.
    """

    def __init__(self, fields: tuple[FieldSpec, ...]) -> None:
        self._has_price = any(field.is_price for field in fields)
        self._has_volatile_field = any(map(is_volatile, fields))
        self._self_evident = [f for f in fields if f.kind.name in _SELF_EVIDENT_TYPES]
        self._fields_by_word: dict[str, dict[FieldSpec, None]] = {}
        self._declared_words: set[str] = set()
        self._declared_properties: set[str] = set()
        for field in fields:
            for label_text in field.captions:
                word = _get_first_word(label_text)
                self._fields_by_word.setdefault(word, {})[field] = None
            # An "old" price implies a new one.
            words = field.captions + (field.unlike if field.is_price else ())
            self._declared_words.update(word.lower() for word in words if len(word) > 2)
            self._declared_properties.update(map(_get_property_name, field.markup))
        # Embedded JSON is too large to parse, so only these keys are searched for.
        keys = {
            f'"{path.rpartition(".")[2]}'
            for field in fields
            if not is_volatile(field)
            for path in field.markup
            if ":" not in path
        }
        self._json_keys = [k for k in keys if not k.startswith(tuple(keys - {k}))]
        self._texts = FeatureCache(self._describe_text)
        self._classes = FeatureCache(self._describe_classes)
        self._properties = FeatureCache(self._describe_property)

    def extract_features(self, scan: Scan) -> set[str]:
        results = scan.results
        features = set(self._classes.get_features(set(results[_CLASSES])))
        # A menu may have a label too, so first components are counted.
        features.update(
            text if SEPARATOR in text else f"{text} {min(count, _MAX_COUNT)}"
            for text, count in Counter(
                self._texts.get_features(results[_TEXTS])
            ).items()
        )
        for query in _HEADERS:
            features.update(_header_features.get_features(results[query]))
        for query in _PROPERTIES:
            features.update(self._properties.get_features(results[query]))
        for script in results[JSON_LD_SCRIPTS]:
            keys = set(_FILLED_JSON_KEY.findall(script))
            features.update(self._properties.get_features(keys))
        if self._json_keys:
            scripts = "".join(results[_SCRIPTS])
            features.update(f"key {key}" for key in self._json_keys if key in scripts)
        for query, cache in (
            (HIDDEN_ELEMENTS, _hidden_tags),
            (_MARKED_ELEMENTS, _marked_tags),
        ):
            features.update(cache.get_features(_list_start_tags(results[query])))
        for style_sheet in results[_STYLE_SHEETS] if self._has_volatile_field else ():
            features.update(find_visibility_rules(style_sheet))
        return features

    def _describe_text(self, raw_text: str) -> Iterator[str]:
        if not 2 <= len(text := raw_text.strip()) <= MAX_TEXT_LENGTH:
            return
        if label := _LABEL.match(text):
            yield f"label{describe_text(label[1])}"
        for field in self._fields_by_word.get(_get_first_word(text), ()):
            match = field.inline_caption_pattern.match(text)
            if match and (":" in match[0] or _VALUE_FOLLOWS.match(text, match.end())):
                yield f"label of {field.name}: {normalize_text(match[0])}"
        for field in self._self_evident:
            if value := field.kind.parse(text, _EMPTY_CONTEXT):
                yield f"value of {field.name}: {normalize_text(value)}"
        if self._has_price and find_amounts(text):
            yield f"price text{describe_text(text)}"

    def _describe_classes(self, attribute: str) -> Iterator[str]:
        yield f"class{describe_classes(attribute)}"
        for name in attribute.split():
            words = map(str.lower, _CLASS_WORD.findall(name))
            if declared := [word for word in words if word in self._declared_words]:
                yield f"class word {'-'.join(declared)}"

    def _describe_property(self, name: str) -> Iterator[str]:
        is_declared = _get_property_name(name) in self._declared_properties
        yield f"property{' ' if is_declared else NAME}{normalize_text(name)}"


def is_volatile(field: FieldSpec) -> bool:
    """A sale price or a sold-out notice can appear while the usual text stays."""
    return field.is_price or field.kind is AVAILABILITY


def extract_page_features(
    page: Page, fields: tuple[FieldSpec, ...], scan: Scan | None = None
) -> Features:
    """Scans the page, unless `scan` has the results of `PAGE_QUERIES`."""
    if scan is None or not all(query in scan.results for query in PAGE_QUERIES):
        scan = _SCANNER.scan(page.utf8)
    return frozenset(_get_extractor(fields).extract_features(scan))


def find_hidden_elements(scan: Scan) -> list[str]:
    """`HIDDEN_ELEMENTS` also matches other styles, such as "border: none"."""
    fragments = scan.results.get(HIDDEN_ELEMENTS, [])
    states = map(_hidden_tags.__getitem__, _list_start_tags(fragments))
    return list(compress(fragments, states))


def _list_start_tags(fragments: list[str]) -> list[str]:
    return [html[1 : html.find(">")] for html in fragments]


_SCANNER = Scanner(PAGE_QUERIES)
_get_extractor = lru_cache(maxsize=16)(_PageFeatureExtractor)
_header_features = FeatureCache(
    lambda text: [f"label{TEXT}{normalize_text(text[:MAX_TEXT_LENGTH])}"]
)
_marked_tags = FeatureCache(lambda tag: [f"marked {describe_tag(tag)}"])
_hidden_tags = FeatureCache(
    lambda tag: _marked_tags[tag] * (" " in describe_tag(tag).partition(SEPARATOR)[0])
)


def _get_first_word(text: str) -> str:
    match = _FIRST_WORD.match(text)
    return match[0].lower() if match else ""


def _get_property_name(path: str) -> str:
    return path.rpartition(".")[2].lower()
