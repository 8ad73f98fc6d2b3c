"""The vocabulary that a site puts around a field's labelled values."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from scrapy_structor.dom.candidates import Candidate
from scrapy_structor.dom.document import Document
from scrapy_structor.dom.spans import Span
from scrapy_structor.dom.tree import Tree
from scrapy_structor.dom.words import get_name_text, split_words
from scrapy_structor.schema.vocabulary import Vocabulary

# A page, and its candidates that match the label.
type Occurrence = tuple[Document, list[Candidate]]

_MIN_PAGE_SHARE = 0.6
_MAX_TERMS = 4
_MAX_LABEL_TEXT_WORDS = 4
_MAX_EXAMPLES = 12
_MAX_EXAMPLE_LENGTH = 120
_MAX_CLASS_NAME_COUNT = 3  # a name on more elements does not identify one field


def build_vocabulary(occurrences: Sequence[Occurrence]) -> Vocabulary:
    def find_common(
        iter_terms: Callable[[Document, list[Candidate]], Iterable[str]],
    ) -> list[str]:
        counts = Counter(t for o in occurrences for t in dict.fromkeys(iter_terms(*o)))
        min_count = _MIN_PAGE_SHARE * len(occurrences)
        return [term for term, n in counts.most_common(_MAX_TERMS) if n >= min_count]

    examples = (
        text[:_MAX_EXAMPLE_LENGTH]
        for _, candidates in occurrences
        for text in max(candidates, key=lambda c: c.span.is_visible).value.texts[:3]
    )
    return Vocabulary(
        list(dict.fromkeys(examples))[:_MAX_EXAMPLES],
        find_common(_iter_label_texts),
        find_common(_iter_class_names),
        find_common(_iter_properties),
    )


def has_label_text(tree: Tree, span: Span) -> bool:
    """Whether the node before `span` names it, rather than precedes it by chance."""
    if (index := tree.find_label_node(span.start)) is None:
        return False
    tag, row = (
        tree.nodes[index].element.tag,
        span.element.find_container(index, span.end),
    )
    is_pair = row.end - row.start <= span.end - span.start + 2
    has_colon = ":" in tree.get_text(index, span.start) + span.text[:1]
    return has_colon or tag in ("th", "dt", "label") or (is_pair and tag != "a")


def _iter_label_texts(document: Document, candidates: list[Candidate]) -> Iterator[str]:
    for candidate in candidates:
        if not (span := candidate.span).is_visible:
            continue
        prefix = span.text.partition(candidate.value.texts[0])[0]
        words = split_words(prefix)
        if len(words) > 1 and not prefix.rstrip().endswith((":", "：")):
            continue
        if not words and has_label_text(document.tree, span):
            words = split_words(document.get_label_text(span))
        if 0 < len(words) <= _MAX_LABEL_TEXT_WORDS and words[0].isalpha():
            yield " ".join(words)


def _iter_class_names(document: Document, candidates: list[Candidate]) -> Iterator[str]:
    counts: Counter[str] = Counter()
    for text, count in Counter(map(get_name_text, document.tree.elements)).items():
        counts.update(dict.fromkeys(split_words(text), count))
    for span in (c.span for c in candidates if c.span.is_visible):
        max_count = _MAX_CLASS_NAME_COUNT * len(span.texts)
        for element in span.element.list_lineage()[-2:]:
            words = split_words(get_name_text(element))
            yield from (
                word for word in words if len(word) > 3 and counts[word] <= max_count
            )


def _iter_properties(_: Document, candidates: list[Candidate]) -> Iterator[str]:
    for candidate in candidates:
        span, text = candidate.span, candidate.value.texts[0]
        if span.property_path and text == span.texts[0]:
            yield span.property_path.partition(".")[2]
        is_heading = any(e.tag == "h1" for e in span.element.iter_ancestors())
        if is_heading and span.text.startswith(text) and 2 * len(text) > len(span.text):
            yield from ("name", "og:title")  # the properties that other sites use
