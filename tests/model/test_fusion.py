"""Equations 10 to 14: regular expressions settle what the network is unsure of."""

import numpy as np
import pytest

from scrapy_structor.model.field_features import measure_pattern_hits
from scrapy_structor.model.fusion import RegexFusion
from scrapy_structor.model.numpy_backend import NumpyBackend
from scrapy_structor.model.weights import Weights
from scrapy_structor.schema.field_spec import FieldSpec

FUSION = RegexFusion(Weights(NumpyBackend(), {"log_regex_strength": np.zeros(1)}))
HIGH_CONFIDENCE_THRESHOLD, LEANING, TORN = [9, 0, 0], [2, 0, 0], [0.1, 0, -1]


def fuse(*fields):
    """With a hit on each field's second class."""
    logits = np.array([fields], np.float32)
    hits = np.zeros_like(logits)
    hits[..., 1] = 1
    return FUSION.fuse(logits, hits, np.ones(logits.shape[:2], np.float32))[0]


def test_hits_are_the_share_of_patterns_that_match():
    field = FieldSpec.from_declaration("code", str, {"patterns": [r"\d", "^A"]})
    hits = measure_pattern_hits([["A1"], ["B1"], ["none"]], field)
    assert hits["pattern_share"].tolist() == [1, 0.5, 0]


def test_the_entropy_of_a_uniform_distribution_is_the_log_of_its_size():
    assert FUSION.compute_entropy(np.zeros((1, 1, 4))) == pytest.approx(np.log(4))


def test_hits_are_scaled_by_the_range_of_the_logits():
    scaled = FUSION.scale_hits(np.array([0, 1, 0.5]), np.array([3.0, 1, -1]))
    assert scaled == pytest.approx([0, 4, 2])


def test_a_pattern_decides_a_field_that_the_network_is_unsure_of():
    assert fuse(HIGH_CONFIDENCE_THRESHOLD, TORN).argmax(-1).tolist() == [0, 1]


def test_a_field_below_the_pages_mean_entropy_is_left_alone():
    assert fuse(LEANING, TORN, TORN)[0].tolist() == LEANING


def test_a_field_below_the_local_threshold_is_left_alone():
    assert (
        fuse(HIGH_CONFIDENCE_THRESHOLD, [20, 0, 0])[0].tolist()
        == HIGH_CONFIDENCE_THRESHOLD
    )
