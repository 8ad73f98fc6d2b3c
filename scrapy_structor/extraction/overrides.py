"""Per-site corrections of fields: a selector, a constant, or no value."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any, Self

from cssselect import SelectorError
from lxml import etree
lazy from parsel import Selector, css2xpath

from scrapy_structor.dom.blocks import list_lines
from scrapy_structor.dom.candidates import Value
from scrapy_structor.dom.page import Page
from scrapy_structor.dom.tree import Tree, normalize_text
from scrapy_structor.errors import SettingError
from scrapy_structor.extraction.options import describe_unknown_field
from scrapy_structor.extraction.overrides_file import (
    ENTRY_KEYS,
    normalize_site,
    read_entries,
)
from scrapy_structor.extraction.page_queue import ExtractionJob
from scrapy_structor.extraction.site_log import redact_url
from scrapy_structor.schema.annotations import NESTED_ITEM, FieldType
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.schema.item_schema import ItemSchema, get_field_names
from scrapy_structor.selectors.extracted_value import ExtractedValue
from scrapy_structor.values import ParseContext, ValueType
from scrapy_structor.values.currency import (
    find_signs,
    get_currency_codes,
    resolve_currency,
)
from scrapy_structor.values.text import TEXT

logger = logging.getLogger(__name__)

_ENTRY_FORMS = (
    '{ css = "..." } or { xpath = "..." }, each with an optional regex, '
    '{ value = "..." }, or { disabled = true }'
)
_NUMERIC_KINDS = ("price", "number", "integer", "duration")
_XPATH_TOKEN = re.compile(
    r""""[^"]*"|'[^']*'|(?P<variable>\$[\w-]+)|\)"""
    r"|(?P<function>(?:[a-z]\w*:)?[a-z][\w-]*)?\s*\(",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Override:
    """One entry of the file. With neither `xpath` nor `constants`, it disables."""

    site: str
    field_name: str
    entry: dict[str, Any]  # as the file has it
    xpath: str = ""
    regex: re.Pattern[str] | None = None
    constants: tuple[str | int | Decimal, ...] = ()

    @classmethod
    def parse(cls, site: str, field_name: str, entry: Any) -> Self:
        """Raises ValueError for an entry that no field could take."""
        if not isinstance(entry, dict):
            raise ValueError(f"it takes {_ENTRY_FORMS}")
        if unknown_keys := entry.keys() - ENTRY_KEYS:
            raise ValueError(f"{min(unknown_keys)!r} is no key of {_ENTRY_FORMS}")
        override = cls(site, field_name, entry)
        match sorted(entry):
            case ["disabled"] if entry["disabled"] is True:
                return override
            case ["value"]:
                return replace(override, constants=_parse_constants(entry["value"]))
            case ["css"] | ["css", "regex"] | ["xpath"] | ["regex", "xpath"]:
                if not all(isinstance(v, str) and v.strip() for v in entry.values()):
                    raise ValueError(f"{' and '.join(entry)} must be non-empty text")
                xpath, regex = _compile_selector(entry), _compile_regex(entry)
                return replace(override, xpath=xpath, regex=regex)
        raise ValueError(f"it takes one of {_ENTRY_FORMS}")

    @property
    def is_disabled(self) -> bool:
        return not (self.xpath or self.constants)

    def describe(self) -> dict[str, Any]:
        """Returns the entry in JSON's types, for `evidence`."""
        if not self.constants:
            return dict(self.entry)
        texts = list(map(str, self.constants))
        return {"value": texts if isinstance(self.entry["value"], list) else texts[0]}

    def extract(
        self, field: FieldSpec, context: ParseContext, get_root: Callable[[], Selector]
    ) -> ExtractedValue | None:
        if self.constants:
            value = _parse_constant_value(self.constants, field, context)
            return ExtractedValue(value, 1.0) if value else None
        texts, xpaths = [], []
        for match in get_root().xpath(self.xpath):
            for text in self._iter_texts(match, field):
                if field.is_long_text or (text := _find_typed(text, field, context)):
                    texts.append(text)
                    xpaths.append(_get_xpath(match) or self.xpath)
            if texts and not (field.is_list or field.is_long_text):
                texts, xpaths = texts[:1], xpaths[:1]
                break
        if not texts:
            return None
        xpath = xpaths[0] if len(set(xpaths)) == 1 else self.xpath
        return ExtractedValue(_create_value(texts, field, context), 1.0, xpath)

    def _iter_texts(self, match: Selector, field: FieldSpec) -> Iterator[str]:
        text = ("\n" if field.is_long_text else " ").join(_read_lines(match))
        if self.regex is None:
            yield from filter(None, [text])
            return
        for found in self.regex.finditer(text):
            groups = found.groups() or (found[0],)
            part = found.groupdict().get("extract") or next(filter(None, groups), "")
            yield from filter(None, [part.strip()])


@dataclass
class Corrections:
    """The result of a site's overrides on one page, by field name."""

    values: dict[str, ExtractedValue] = field(default_factory=dict)
    overrides: dict[str, Override] = field(default_factory=dict)  # with a value or not

    @property
    def miss_count(self) -> int:
        """The number of selectors that matched no valid value."""
        return sum(
            bool(override.xpath) and name not in self.values
            for name, override in self.overrides.items()
        )


class Overrides:
    """The checked entries of one file. Safe to share between threads."""

    def __init__(self, path: str | Path | None, schemas: Sequence[ItemSchema]) -> None:
        self._by_site: dict[str, dict[str, Override]] = defaultdict(dict)
        self._page_counts: Counter[Override] = Counter()
        self._miss_counts: Counter[Override] = Counter()
        self._lock = Lock()
        if not isinstance(path, str | Path | None):
            raise SettingError(
                f"STRUCTOR_OVERRIDES takes the path of a TOML file, not {path!r}."
            )
        self._path = Path(path or "").expanduser()
        if path:
            self._load_entries(schemas)

    def get_disabled_fields(self, site: str) -> set[str]:
        overrides = self._by_site.get(site, {})
        return {name for name, override in overrides.items() if override.is_disabled}

    def get_overridden_fields(self, site: str) -> set[str]:
        return set(self._by_site.get(site, ()))

    def apply(self, job: ExtractionJob, schema: ItemSchema) -> Corrections:
        """Evaluates the overrides that the job's site has for `schema`'s fields."""
        corrections = Corrections()
        if not (overrides := self._by_site.get(job.page.site)):
            return corrections
        fields, context = _list_fields(schema), job.page.create_context()
        get_root = cache(lambda: _parse_page(job))
        for name, override in overrides.items():
            if name not in fields:
                continue
            corrections.overrides[name] = override
            if override.is_disabled or (field := fields[name]) is None:
                continue
            if value := override.extract(field, context, get_root):
                corrections.values[name] = value
            self._record_page(override, job.page, is_miss=value is None)
        return corrections

    def log_summary(self) -> None:
        with self._lock:
            for override, miss_count in self._miss_counts.items():
                logger.warning(
                    "%s gave no value on %d of %d pages.",
                    self._describe_entry(override.site, override.field_name),
                    miss_count,
                    self._page_counts[override],
                )
            self._miss_counts.clear()

    def _record_page(self, override: Override, page: Page, is_miss: bool) -> None:
        with self._lock:
            self._page_counts[override] += 1
            if is_miss:
                self._miss_counts[override] += 1
            is_first_miss = is_miss and self._miss_counts[override] == 1
        if is_first_miss:
            logger.warning(
                "%s: the selector matches no valid value on %s, so the field is empty. "
                "If the page shows one, update the override.",
                self._describe_entry(override.site, override.field_name),
                redact_url(page.url),
            )

    def _load_entries(self, schemas: Sequence[ItemSchema]) -> None:
        names = [name for schema in schemas for name in _list_spellings(schema)]
        problems = []
        for site, name, entry in read_entries(self._path, names):
            try:
                if not (sites := normalize_site(site)):
                    raise ValueError('put it in a site\'s table, as ["shop.example"]')
                if name not in names:
                    raise ValueError(describe_unknown_field(name, schemas, names))
                override = Override.parse(site, name, entry)
                for schema in schemas:
                    if field_name := _list_spellings(schema).get(name):
                        _check_override(override, _list_fields(schema)[field_name])
                        self._add_override(sites, field_name, override)
            except ValueError as error:
                problems.append(f"{self._describe_entry(site, name)}: {error}.")
        if problems:
            raise SettingError("\n".join(problems))

    def _add_override(self, sites: set[str], name: str, override: Override) -> None:
        for site in sites:
            if (
                first := self._by_site[site].setdefault(name, override)
            ) is not override:
                raise ValueError(f"the table of {first.site!r} has it too")

    def _describe_entry(self, site: str, field_name: str) -> str:
        return f"STRUCTOR_OVERRIDES {self._path}, site {site!r}, field {field_name!r}"


def _parse_currency(text: str, context: ParseContext) -> str | None:
    if text.upper() in get_currency_codes():
        return text.upper()
    return resolve_currency(signs, context) if (signs := find_signs(text)) else None


@cache
def _list_fields(schema: ItemSchema) -> dict[str, FieldSpec | None]:
    """Returns the fields that can be overridden. Those with None can be disabled."""
    fields: dict[str, FieldSpec | None] = {
        field.name: None if field.kind is NESTED_ITEM else field
        for field in schema.fields
    }
    if "currency" in get_field_names(schema.item_class):
        field_type = FieldType(ValueType("currency", _parse_currency))
        blank = FieldSpec.from_declaration("currency", str, {})
        fields["currency"] = replace(blank, field_type=field_type)
    return fields | ({"variants": None} if schema.has_variants else {})


@cache
def _list_spellings(schema: ItemSchema) -> dict[str, str]:
    """Maps names to `_list_fields`' own. A class may have its own: `regularPrice`."""
    spellings = {name: name for name in _list_fields(schema)}
    for name in schema.field_names:
        fields = schema.select_fields([name]).fields
        # `currencyRaw` is a part of the price's text, and no name for the price.
        if len(fields) == 1 and not name.endswith("Raw"):
            spellings.setdefault(name, fields[0].name)
    return spellings


def _check_override(override: Override, field: FieldSpec | None) -> None:
    if field is None and not override.is_disabled:
        raise ValueError("a field of nested values takes only { disabled = true }")
    if field and override.constants:
        if len(override.constants) > 1 and not field.is_list:
            raise ValueError("the field takes one value, not a list")
        context = Page(
            f"https://{override.site.rpartition('//')[2]}", ""
        ).create_context()
        for constant in override.constants:
            value = _parse_constant_value([constant], field, context)
            if not value or field.field_type.convert(value.typed[0]) is None:
                expected = " or ".join(field.field_type.choices) or field.kind.name
                raise ValueError(f"{str(constant)!r} is no valid {expected}")


def _parse_constants(value: Any) -> tuple[str | int | Decimal, ...]:
    constants = []
    for entry in value if isinstance(value, list) else [value]:
        if isinstance(entry, bool):
            entry = "yes" if entry else "no"
        elif isinstance(entry, date):
            entry = entry.isoformat()
        is_number = isinstance(entry, int | Decimal) and Decimal(entry).is_finite()
        if not (is_number or (isinstance(entry, str) and entry.strip())):
            raise ValueError(f"value takes text, a number or a date, not {entry!r}")
        constants.append(entry)
    if not constants:
        raise ValueError("value is empty. Use { disabled = true }")
    return tuple(constants)


def _parse_constant_value(
    constants: Sequence[str | int | Decimal], field: FieldSpec, context: ParseContext
) -> Value | None:
    texts = tuple(map(str, constants))
    if field.kind is TEXT:  # as written, even "Unknown"
        return Value.parse(texts, field, context) or Value(
            texts, texts, "|".join(texts)
        )
    if field.kind.name in _NUMERIC_KINDS and not any(
        isinstance(constant, str) for constant in constants
    ):  # a TOML number does not depend on the page's language
        is_whole = field.kind.name in ("integer", "duration")
        if is_whole and not all(isinstance(constant, int) for constant in constants):
            return None
        numbers = tuple(c if is_whole else Decimal(c) for c in constants)
        return Value(texts, numbers, "|".join(f"{float(n):.15g}" for n in numbers))
    typed_texts = [_find_typed(text, field, context) for text in texts]
    return _create_value(typed_texts, field, context) if all(typed_texts) else None


def _find_typed(text: str, field: FieldSpec, context: ParseContext) -> str:
    """Returns the first part of `text` that is a value of the field's type, or ""."""
    parts = [*(field.kind.find(text) if field.kind.find else ()), text]
    return next((p for p in parts if field.kind.parse(p, context) is not None), "")


def _create_value(texts: list[str], field: FieldSpec, context: ParseContext) -> Value:
    # `Value.parse` refuses a text that starts with the field's label.
    return Value.parse(texts, field, context) or Value(
        tuple(texts),
        tuple(field.kind.parse(text, context) for text in texts),
        "|".join(texts),
    )


def _compile_selector(entry: dict[str, str]) -> str:
    language = "css" if "css" in entry else "xpath"
    try:
        xpath = css2xpath(entry["css"]) if language == "css" else entry["xpath"]
        # libxml2 checks a function or a variable only when a node reaches it.
        for expression in (xpath, *(f"//p[{part}]" for part in _iter_calls(xpath))):
            Selector(text="<p>text</p>").xpath(expression)
    except (SelectorError, ValueError) as error:
        raise ValueError(f"invalid {language} {entry[language]!r}: {error}") from None
    return xpath


def _iter_calls(xpath: str) -> Iterator[str]:
    """Yields each function call and each variable of a syntactically valid XPath."""
    starts: list[int | None] = []  # of the open parentheses; None if it is no call
    for token in _XPATH_TOKEN.finditer(xpath):
        if token["variable"]:
            yield token[0]
        elif token[0].endswith("("):
            is_call = token["function"] not in (None, "and", "or", "div", "mod")
            starts.append(token.start() if is_call else None)
        elif token[0] == ")" and starts and (start := starts.pop()) is not None:
            yield xpath[start : token.end()]


def _compile_regex(entry: dict[str, str]) -> re.Pattern[str] | None:
    try:
        return re.compile(entry["regex"]) if "regex" in entry else None
    except re.error as error:
        raise ValueError(f"invalid regex {entry['regex']!r}: {error}") from None


def _parse_page(job: ExtractionJob) -> Selector:
    """Shares the tree of a response that still has its body with the spider."""
    if getattr(job.origin, "body", None):
        selector: Selector = job.origin.selector
        return selector
    return Selector(text=job.page.html, type="html")


def _read_lines(match: Selector) -> list[str]:
    if not etree.iselement(match.root):
        is_whole = isinstance(match.root, float) and match.root.is_integer()
        return [str(int(match.root)) if is_whole else normalize_text(match.get())]
    tree = Tree(match.get())
    lines = [tree.get_text(line.start, line.stop) for line in list_lines(tree)]
    # `Tree` has no text for a script or a form control.
    return lines or [normalize_text("".join(match.root.itertext()))]


def _get_xpath(match: Selector) -> str | None:
    root = match.root
    return root.getroottree().getpath(root) if etree.iselement(root) else None
