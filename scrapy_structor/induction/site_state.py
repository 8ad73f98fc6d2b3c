"""The records that a store holds for one site."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from scrapy_structor.induction.layouts import Layouts
from scrapy_structor.induction.template import Template


@dataclass
class SiteState:
    vertical_name: str = ""
    field_names: list[str] = field(default_factory=list)
    saved_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    templates: list[Template] = field(default_factory=list)
    layouts: Layouts = field(default_factory=Layouts)
    # By page digest. They stay serialized, as few are read again.
    cached_values: dict[str, Any] = field(default_factory=dict)
    revision: str = ""  # of the model that learned it

    @property
    def dom_fingerprints(self) -> list[frozenset[int]]:
        """Of its templates, and of the layouts that the model has read."""
        return [
            *(template.dom_fingerprint for template in self.templates),
            *(layout.dom_fingerprint for layout in self.layouts.layouts),
        ]


@dataclass
class SiteCounters:
    item_count: int = 0
    non_detail_count: int = 0
    # Both by field name.
    value_counts: Counter[str] = field(default_factory=Counter)
    confidence_per_mille_sums: Counter[str] = field(default_factory=Counter)

    def __add__(self, other: SiteCounters) -> SiteCounters:
        return SiteCounters(
            self.item_count + other.item_count,
            self.non_detail_count + other.non_detail_count,
            self.value_counts + other.value_counts,
            self.confidence_per_mille_sums + other.confidence_per_mille_sums,
        )
