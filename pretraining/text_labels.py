"""Which lines of a page are parts of a long-text label."""

import numpy as np

from scrapy_structor.dom.spans import Span
from scrapy_structor.labels.label import Label
from scrapy_structor.model.arrays import Flags, to_flags, to_integers
from scrapy_structor.model.text_features import measure_containment
from scrapy_structor.values.text import normalize_key

_MIN_DISTINCTIVE_LENGTH = 30  # a shorter line may occur in a label by chance
_MIN_CONTAINMENT = 0.6
_MIN_RECALL = 0.7


def match_lines(spans: list[Span], label: Label) -> tuple[Flags, bool]:
    """Return each span's label, and whether those cover the label's text.

    Text in structured data counts only if the page does not show it.
    """
    expected = normalize_key([*label.shown, *label.hidden, ""][0])
    keys = [normalize_key(span.text) for span in spans]
    is_visible = to_flags(span.is_visible for span in spans)
    is_part = to_flags(
        measure_containment(key, expected) >= _MIN_CONTAINMENT
        if len(key) >= _MIN_DISTINCTIVE_LENGTH
        else key
        and key in expected
        and (
            2 * len(key) > len(expected)
            or (before and before[-20:] + key in expected)
            or (after and key + after[:20] in expected)
        )
        for before, key, after in zip(["", *keys], keys, [*keys[1:], ""], strict=False)
    )
    lengths, min_length = to_integers(map(len, keys)), _MIN_RECALL * len(expected)
    if lengths[is_part & is_visible].sum() >= min_length:
        return is_part & is_visible, True
    stated = lengths * (is_part & ~is_visible)
    if (
        stated.max() >= min_length
        and 3 * lengths[is_part & is_visible].sum() < min_length
    ):
        return np.arange(len(spans)) == stated.argmax(), True
    return is_part & is_visible, False
