"""From each line's probability to the value of a long-text field."""

import numpy as np
from numpy.typing import NDArray

from scrapy_structor.dom.blocks import fit_source, join_lines, select_lines
from scrapy_structor.dom.candidates import Candidate, Value
from scrapy_structor.dom.spans import Span
from scrapy_structor.model.arrays import Floats, Integers
from scrapy_structor.model.field_features import FieldFeatures
from scrapy_structor.model.text_features import TextInputs

# A text that a selector can reproduce is preferred, if it differs by no more.
_MAX_SELECTOR_DIFFERENCE = 0.04


def select_best_lines(
    probabilities: NDArray[np.float64], lengths: Floats
) -> tuple[Integers, float]:
    """Return the lines with the highest expected F1 by characters, and that F1."""
    order = np.argsort(-probabilities, stable=True)
    overlaps = (probabilities * lengths)[order].cumsum()
    scores = 2 * overlaps / (lengths[order].cumsum() + overlaps[-1])
    return np.sort(order[: scores.argmax() + 1]), float(scores.max())


def decode_text(
    features: FieldFeatures, text: TextInputs, probabilities: NDArray[np.float64]
) -> list[tuple[float, Candidate]]:
    """Return the field's one candidate with its expected F1."""
    field, tree = features.vertical.fields[text.column], features.page.document.tree
    indices, confidence = select_best_lines(probabilities, text.lengths)
    first_row = features.get_rows(text.column).start
    spans = [features.get_span(first_row + index) for index in indices.tolist()]
    lines = [range(span.start, span.end) for span in spans if span.is_visible]
    span = max(spans, key=lambda span: len(span.text))
    if lines and (span.is_visible or len(span.text) < text.lengths[indices].sum() / 2):
        container, source = fit_source(tree, lines)
        content, fitted = join_lines(tree, lines), select_lines(tree, container, source)
        difference = join_lines(tree, set(lines).symmetric_difference(fitted))
        if len(difference) <= _MAX_SELECTOR_DIFFERENCE * len(content):
            content = join_lines(tree, fitted)
        span = Span(container, source, container.start, container.end, [content])
    value = Value.parse(span.texts, field, features.page.context)
    return [(confidence, Candidate(span, [()], value))] if value else []
