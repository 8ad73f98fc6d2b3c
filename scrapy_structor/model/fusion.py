"""RegEx fusion: regular expressions settle what the network is unsure of."""

from scrapy_structor.model.backend import Array
from scrapy_structor.model.weights import Weights

_LOCAL_ENTROPY_THRESHOLD = 0.1
_MIN_LOG_PROBABILITY = -10  # keeps padding out of the logits' range


class RegexFusion:
    """Logits and hits are [pages, fields, classes]: a field's rows, and "none"."""

    def __init__(self, weights: Weights) -> None:
        self._weights, self._ops = weights, weights.backend

    def compute_entropy(self, logits: Array) -> Array:
        """Equation 13: [pages, fields]."""
        log_probabilities = self._ops.log_softmax(logits)
        return -(self._ops.exp(log_probabilities) * log_probabilities).sum(-1)

    def scale_hits(self, hits: Array, logits: Array) -> Array:
        """Equation 11: the hits on the scale of the logits."""
        ops = self._ops
        bounded = ops.log_softmax(logits).clip(min=_MIN_LOG_PROBABILITY)
        return (ops.maximum(bounded) + ops.maximum(-bounded)) * hits

    def apply_entropy_gates(self, logits: Array, field_mask: Array) -> Array:
        """Equation 12: whether entropy is above a threshold and the page's mean."""
        entropies = self.compute_entropy(logits)
        means = (entropies * field_mask).sum(-1) / field_mask.sum(-1)
        return (entropies > _LOCAL_ENTROPY_THRESHOLD) & (entropies > means[:, None])

    def fuse(self, logits: Array, hits: Array, field_mask: Array) -> Array:
        """Equation 14, before its softmax. The strength is trained."""
        ops, fixed = self._ops, self._ops.detach(logits)
        strength = ops.exp(self._weights.get("log_regex_strength", 1, mean=-3))
        is_open = ops.to_float(self.apply_entropy_gates(fixed, field_mask))
        return logits + is_open[..., None] * strength * self.scale_hits(hits, fixed)
