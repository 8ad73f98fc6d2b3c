"""The structural features of the pages on which the model confirmed the selectors.

A feature is a path of tab-separated components, from general to specific:

    near span   .badge   =sold out

A first component that is new always makes a page unknown. So does a later one, until
its parent has had new children on enough pages to count as variable. That separates a
template's fixed texts and class names from titles, reviews and per-page class names.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

type Features = frozenset[str]

SEPARATOR = "\t"
# Appended to a feature: a class name, or any other markup, and a text.
NAME, TEXT = f"{SEPARATOR}.", f"{SEPARATOR}="
_WILDCARD = f"{SEPARATOR}*"
# The number of pages with a new child after which a parent is variable.
_MAX_NAME_VARIATIONS = 8
_MAX_TEXT_VARIATIONS = 3
_MAX_FEATURE_COUNT = 20_000


@dataclass(frozen=True)
class KnownFeatures:
    seen: Features = frozenset()  # with every prefix of each
    required: Features | None = None  # None until a whole page has been checked
    variation_counts: Mapping[str, int] = field(default_factory=dict)  # by parent

    def covers(self, features: Features) -> bool:
        return not any(map(self._find_unknown_prefix, features - self.seen))

    def has_required(self, features: Features) -> bool:
        return self.required is not None and self.required <= features

    def add(self, features: Iterable[str]) -> KnownFeatures:
        """Returns a copy that covers these features, which are from one page."""
        added: set[str] = set()
        limits = {}
        for feature in features:
            if not (prefix := self._find_unknown_prefix(feature)):
                continue
            if parent := prefix.rpartition(SEPARATOR)[0]:
                is_text = prefix.startswith(TEXT, len(parent))
                limits[parent] = (
                    _MAX_TEXT_VARIATIONS if is_text else _MAX_NAME_VARIATIONS
                )
            while len(feature) >= len(prefix):
                added.add(feature)
                feature = feature.rpartition(SEPARATOR)[0]
        if not added or len(self.seen) + len(added) > _MAX_FEATURE_COUNT:
            return self
        counts = dict(self.variation_counts)
        for parent, limit in limits.items():
            counts[parent] = counts.get(parent, 0) + 1
            if counts[parent] >= limit:
                added.add(parent + _WILDCARD)
                del counts[parent]
        return replace(self, seen=self.seen | added, variation_counts=counts)

    def require(self, features: Features) -> KnownFeatures:
        """Returns a copy that requires nothing but some of these features."""
        required = features if self.required is None else self.required & features
        return replace(self, required=required)

    def _find_unknown_prefix(self, feature: str) -> str:
        """Returns the shortest unseen prefix, or "" if none or its parent varies."""
        if feature in self.seen:
            return ""
        while (parent := feature.rpartition(SEPARATOR)[0]) and parent not in self.seen:
            feature = parent
        return "" if parent + _WILDCARD in self.seen else feature
