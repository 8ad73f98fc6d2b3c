"""Finding the candidates on a page that match a label."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from itertools import islice, product

from scrapy_structor.dom.candidates import (
    Candidate,
    Value,
    can_hold_field,
    list_candidates,
)
from scrapy_structor.dom.document import Document
from scrapy_structor.dom.page import Page
from scrapy_structor.dom.spans import MAX_SPAN_LENGTH, PASSAGE, Span, read_spans
from scrapy_structor.dom.transforms import TextTransform, apply_transform
from scrapy_structor.labels.label import Label
from scrapy_structor.labels.long_text import fit_long_text
from scrapy_structor.labels.text_matching import (
    find_text_range,
    get_strict_key,
    has_same_case,
)
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.values import ParseContext
from scrapy_structor.values.availability import find_availability
from scrapy_structor.values.text import normalize_key

URL_KINDS = ("image", "link")

_MAX_CANDIDATES = 40
_MAX_PASSAGES = 5
_MAX_HINT_LENGTH = 120
_MAX_AFFIX_LENGTH = 40  # beyond it, a value is part of a sentence
_TOKEN = r"\s*(?:[^\W\d_]+|\d+|\S)"
# Layout and script attributes are excluded: their numbers would match any label.
_SEARCHED_ATTRIBUTE = re.compile(
    r"(?!(?:style|width|height|(?:col|row)span|cell\w+|border|sizes?|tabindex|maxlength"
    r"|d|[cr]?[xy]\d?|r|points|viewbox|transform|stroke.*|xmlns|on[a-z]+)$)"
    r"[a-z][a-z0-9-]*"
)


def get_label_finder(page: Page, day_first: bool | None = None) -> LabelFinder:
    """Return a cached finder, so that validation and training share their searches."""
    return _load_finder(page, day_first)


@lru_cache(maxsize=16)
def _load_finder(page: Page, day_first: bool | None) -> LabelFinder:
    is_base = day_first is None
    document = Document(page) if is_base else _load_finder(page, None).document
    return LabelFinder(document, day_first)


class LabelFinder:
    """Searches more than the model does: passages, all attributes, any substring."""

    def __init__(self, document: Document, day_first: bool | None = None) -> None:
        self.document = document
        self._context = document.page.create_context(day_first)
        self._cache: dict[tuple[FieldSpec, str], list[Candidate]] = {}

    def find(self, spec: FieldSpec, label: Label) -> list[Candidate]:
        """Return the best matches. For a list, they may lack some of its entries."""
        if (key := (spec, repr(label))) not in self._cache:
            search = self._search_long_text if spec.is_long_text else self._search
            self._cache[key] = search(spec, label)
        return self._cache[key]

    def find_missing_entries(self, spec: FieldSpec, label: Label) -> list[str]:
        if label.is_none:
            return []
        candidates = self.find(spec, label)
        if not spec.is_list:
            return [] if candidates else label.shown[:1]
        if any(label.accepts(candidate.value, spec) for candidate in candidates[:1]):
            return []
        return [
            entry
            for index, entry in enumerate(label.shown)
            if not self.find(spec, Label([entry], typed=label.typed[index : index + 1]))
        ]

    def find_nearest_text(self, spec: FieldSpec, label_text: str) -> str:
        nodes = self.document.tree.nodes
        texts = [span.texts[0] for span in self.document.spans]
        texts += (node.text for node in nodes if len(node.text) > MAX_SPAN_LENGTH)
        if find := spec.kind.find:
            texts = [part for text in texts for part in find(text)] or texts
        target = label_text[:_MAX_HINT_LENGTH].casefold()
        matcher = SequenceMatcher(b=target, autojunk=False)
        best_ratio, nearest_text = 0.0, ""
        for text in dict.fromkeys(text[:_MAX_HINT_LENGTH] for text in texts):
            for spelling in {text, str(spec.kind.parse(text, self._context) or text)}:
                matcher.set_seq1(spelling.casefold())
                if matcher.quick_ratio() > best_ratio and matcher.ratio() > best_ratio:
                    best_ratio, nearest_text = matcher.ratio(), text
        return nearest_text

    def _search(self, spec: FieldSpec, label: Label) -> list[Candidate]:
        scores = self._score_spans(self._keyed_spans, spec, label)
        implied = list(filter(is_implied, scores))
        scores = {c: score for c, score in scores.items() if not is_implied(c)}
        if 1 not in scores.values():
            passages = _add_keys(self._iter_passages(label))
            scores |= self._score_spans(passages + self._keyed_attributes, spec, label)
        best_score = max(scores.values(), default=0)

        def get_rank(candidate: Candidate) -> tuple[bool, bool]:
            value = candidate.value
            return (
                not (label.is_typed(spec) or has_same_case(value.texts, label.shown)),
                len(candidate.span.text) > len(value.key) + _MAX_AFFIX_LENGTH,
            )

        best = (candidate for candidate in scores if scores[candidate] == best_score)
        return sorted(best, key=get_rank)[:_MAX_CANDIDATES] or implied

    def _search_long_text(self, spec: FieldSpec, label: Label) -> list[Candidate]:
        """Whole lines are preferred to substrings and to structured data."""
        text = "\n".join(label.shown)
        spans = fit_long_text(self.document.tree, text)
        whole = [
            Candidate(span, [()], value)
            for span in spans
            if (value := Value.parse(span.texts, spec, self._context))
        ]
        scores = {candidate: label.match(candidate.value, spec) for candidate in whole}
        if 1 not in scores.values():
            scores |= self._score_spans(_add_keys(spans), spec, label)
        if 1 not in scores.values():
            scores |= {c: label.match(c.value, spec) for c in self._search(spec, label)}
        best_score = max(scores.values(), default=0)
        return [candidate for candidate in scores if scores[candidate] == best_score]

    def _score_spans(
        self, keyed_spans: Sequence[tuple[Span, str]], spec: FieldSpec, label: Label
    ) -> dict[Candidate, float]:
        return {
            candidate: score
            for span, key in keyed_spans
            if label.may_be_in(key, spec) and (spec.is_list or len(span.texts) == 1)
            for candidate in _list_label_candidates(span, spec, label, self._context)
            if (score := label.match(candidate.value, spec))
            and _is_strict_match(candidate, spec, label)
        }

    @cached_property
    def _keyed_spans(self) -> list[tuple[Span, str]]:
        return _add_keys(self.document.spans)

    @cached_property
    def _keyed_attributes(self) -> list[tuple[Span, str]]:
        return _add_keys(
            span
            for element in self.document.tree.elements
            for name in filter(_SEARCHED_ATTRIBUTE.fullmatch, element.source.attrib)
            for span in read_spans(self.document.tree, element, f"@{name}")
        )

    def _iter_passages(self, label: Label) -> Iterator[Span]:
        """Yield the innermost element around each occurrence of the first entry."""
        if not (label_key := normalize_key("".join(label.shown[:1]))):
            return
        tree = self.document.tree
        keys = [normalize_key(node.text) for node in tree.nodes]
        node_indexes = [index for index, key in enumerate(keys) for _ in key]
        matches = re.finditer(re.escape(label_key), "".join(keys))
        for match in islice(matches, _MAX_PASSAGES):
            first, last = node_indexes[match.start()], node_indexes[match.end() - 1]
            element = tree.nodes[first].element.find_container(first, last + 1)
            yield from read_spans(tree, element, PASSAGE)


def is_implied(candidate: Candidate) -> bool:
    """Whether it is an availability that its text does not state, as any text has."""
    return all(
        any(operation == "means" for operation, _ in transform)
        for transform in candidate.transforms
    )


def _add_keys(spans: Iterable[Span]) -> list[tuple[Span, str]]:
    return [(span, normalize_key(span.text)) for span in spans]


def _is_strict_match(candidate: Candidate, spec: FieldSpec, label: Label) -> bool:
    """Equal keys are not enough: 45 is not 4.5, and 299 is not a part of 1,299."""
    texts, span = candidate.value.texts, candidate.span
    if is_implied(candidate):
        return not find_availability(span.text)
    if not label.is_typed(spec):
        label_keys = set(map(get_strict_key, label.shown + label.hidden))
        loose_keys = {key[0] for key in label_keys}
        if any(
            k[0] in loose_keys for k in set(map(get_strict_key, texts)) - label_keys
        ):
            return False
    elif spec.kind.name not in ("integer", "number"):
        return True
    is_joined = span.end - span.start > 1
    return len(texts) > 1 or bool(find_text_range(texts[0], span.text, is_joined))


def _list_label_candidates(
    span: Span, spec: FieldSpec, label: Label, context: ParseContext
) -> list[Candidate]:
    """Return the model's candidates in `span`, and those that `label` suggests."""
    candidates = {}
    if can_hold_field(span, spec):
        candidates = {c.value.texts: c for c in list_candidates(span, spec, context)}
    transforms: list[TextTransform] = []
    if not label.is_typed(spec):
        transforms += _iter_transforms(span.texts[0], label.shown, spec.is_list)
    elif len(span.texts) > 1 or (
        spec.kind.name in URL_KINDS
        # In visible text, "4.5" or "a.com" would parse as a relative URL.
        and (not span.is_visible or span.text.startswith(("http", "www.")))
    ):
        transforms.append(())
    for transform in transforms:
        texts = tuple(apply_transform(transform, span.texts, spec))
        if any(all(text in part for text in texts) for part in span.parts):
            continue  # that node has a span of its own
        if texts in candidates:
            if transform not in candidates[texts].transforms:
                candidates[texts].transforms.append(transform)
        elif value := Value.parse(texts, spec, context):
            candidates[texts] = Candidate(span, [transform], value)
    return list(candidates.values())


def _iter_transforms(
    text: str, entries: list[str], is_list: bool
) -> Iterator[TextTransform]:
    """Yield transforms that trim `text` at the tokens on each side of `entries`."""
    ranges = sorted(filter(None, (find_text_range(entry, text) for entry in entries)))
    if not ranges:
        return
    start, end = ranges[0]
    split: TextTransform = ()
    if is_list and len(ranges) > 1:
        if separator := text[end : ranges[1][0]]:
            split = (("split_at", separator.strip() or " "),)
        end = ranges[-1][1]
    before, after = text[max(start - 60, 0) : start], text[end : end + 60]
    starts: list[TextTransform] = [] if normalize_key(before) else [()]
    for prefix in _list_leading_tokens(before[::-1], 3):
        prefix = prefix.lstrip()[::-1]
        starts += [(("after", prefix),), (("after_last", prefix),)]
    ends: list[TextTransform] = [] if normalize_key(after) else [()]
    for suffix in _list_leading_tokens(after, 2):
        ends += [(("before", suffix),), (("before_last", suffix),)]
    if normalize_key(after):
        ends.append((("words", str(len(text[start:end].split()))),))
    for first, last in product(starts, ends):
        yield *first, *last, *split


def _list_leading_tokens(text: str, max_count: int) -> list[str]:
    """Return the prefixes of `text` that have 1 to `max_count` tokens."""
    counts = range(1, max_count + 1)
    matches = (re.match(f"(?:{_TOKEN}){{{count}}}", text) for count in counts)
    return [match[0] for match in matches if match]
