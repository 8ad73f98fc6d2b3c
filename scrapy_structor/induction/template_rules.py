"""The rules that training learned from one template's labelled pages."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations

from scrapy_structor.dom.document import Document
from scrapy_structor.dom.peers import MIN_TEMPLATE_OVERLAP, compute_overlap
from scrapy_structor.induction.clustering import compute_max_overlap
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.schema.vocabulary import Vocabulary, enrich_field
from scrapy_structor.selectors.scan import Scanner
from scrapy_structor.selectors.selector import Selector
from scrapy_structor.verticals import BUILT_IN, load_vertical

# A few pages leave many selectors that fit them all. Their confidences sum to 1.
type SelectorEnsemble = Sequence[Selector]

# Overlaps of DOM fingerprints.
MIN_RULES_OVERLAP = 0.7
_IDENTICAL_OVERLAP = 0.95
_ISOLATION_PREFIX = re.compile(r"^alone-\d+\.(?:www\.)?")  # see `isolate_url`


@dataclass(frozen=True)
class FieldRules:
    ensembles: Sequence[SelectorEnsemble] = ()  # to try in order
    # Each overrules a later ensemble, on pages that a crawl's samples may not include.
    exceptions: Sequence[Selector] = ()
    vetoes: Sequence[Selector] = ()  # where the model was wrong
    model_accuracy: float = 1  # on the labelled pages
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    is_multi_site: bool = False  # whether its training had labels from several sites


@dataclass(frozen=True, eq=False)
class TemplateRules:
    site: str
    vertical_names: Sequence[str]  # the item class's name, then its bases'
    dom_fingerprints: Sequence[frozenset[int]]  # of some of the labelled pages
    fields: dict[str, FieldRules]  # none, for pages that are no detail pages
    day_first: bool | None = None
    _shared_parts: dict[ItemSchema, TemplateRules | None] = field(
        default_factory=dict, init=False, repr=False
    )

    def is_from(self, site: str) -> bool:
        return self.site in (site, _ISOLATION_PREFIX.sub("", site))

    def may_be_from(self, site: str) -> bool:
        """Saved pages have no host, so only their structure tells their site."""
        has_saved_pages = is_directory(self.site) or is_directory(site)
        return self.is_from(site) or (has_saved_pages and bool(self.fields))

    def get_shared_part(self, vertical: ItemSchema) -> TemplateRules | None:
        """The rules with only the fields that carry to other sites, if it has any."""
        if vertical not in self._shared_parts:
            names = {item_field.name for item_field in vertical.fields}
            built_in_names = get_built_in_field_names(vertical)
            fields = {
                name: field_rules
                for name, field_rules in self.fields.items()
                if name in names
                and (field_rules.is_multi_site or name not in built_in_names)
            }
            is_shared = fields and self.is_about(vertical)
            self._shared_parts[vertical] = (
                replace(self, fields=fields) if is_shared else None
            )
        return self._shared_parts[vertical]

    def is_about(self, vertical: ItemSchema) -> bool:
        return (
            self.vertical_names[0] in vertical.lineage
            or vertical.name in self.vertical_names
        )

    def supersedes(self, other: TemplateRules) -> bool:
        """Whether they are about one template of one site and vertical."""
        return (
            self.site == other.site
            and (
                self.vertical_names[0] in other.vertical_names
                or other.vertical_names[0] in self.vertical_names
            )
            and compute_max_overlap(self.dom_fingerprints, other.dom_fingerprints)
            >= (
                MIN_TEMPLATE_OVERLAP
                if self.fields and other.fields
                else _IDENTICAL_OVERLAP
            )
        )

    def compute_similarity(self, document: Document) -> float:
        return compute_max_overlap(self.dom_fingerprints, [document.dom_fingerprint])

    @cached_property
    def cohesion(self) -> float:
        """The lowest overlap between two of its own pages."""
        pairs = combinations(self.dom_fingerprints, 2)
        return min([_IDENTICAL_OVERLAP, *(compute_overlap(*pair) for pair in pairs)])

    @cached_property
    def scanner(self) -> Scanner:
        return Scanner(
            selector.locator.region
            for rules in self.fields.values()
            for selectors in (*rules.ensembles, rules.vetoes)
            for selector in selectors
        )


def is_directory(site: str) -> bool:
    """Whether the site is a directory of saved pages, and no host."""
    return _ISOLATION_PREFIX.sub("", site)[:1] in ("", "/")


def isolate_url(url: str, number: int) -> str:
    """Returns the URL on a site of its own, which has the original site's rules."""
    return url.replace("://", f"://alone-{number}.", 1)


def get_built_in_field_names(vertical: ItemSchema) -> set[str]:
    """The fields of the built-in vertical that `vertical` is or extends."""
    return {
        item_field.name
        for item_class in BUILT_IN.values()
        if issubclass(vertical.item_class, item_class)
        for item_field in load_vertical(item_class).fields
    }


def select_rules(
    rule_sets: Iterable[TemplateRules], site: str, vertical: ItemSchema
) -> list[TemplateRules]:
    """The rules that may be from `site`, and the shared parts of the others."""
    parts = (
        rules if rules.may_be_from(site) else rules.get_shared_part(vertical)
        for rules in rule_sets
        if rules.is_about(vertical)
    )
    return list(filter(None, parts))


def mark_multi_site_fields(
    rule_sets: Sequence[TemplateRules], reference: Sequence[TemplateRules]
) -> list[TemplateRules]:
    """Marks the fields of `rule_sets` that `reference` teaches on several sites."""
    by_field = defaultdict(list)
    for rules in reference:
        for name in rules.fields:
            by_field[rules.vertical_names[0], name].append(rules)
    marked = {key for key, group in by_field.items() if _has_several_sites(group)}
    return [
        replace(
            rules,
            fields={
                name: replace(
                    field_rules, is_multi_site=(rules.vertical_names[0], name) in marked
                )
                for name, field_rules in rules.fields.items()
            },
        )
        for rules in rule_sets
    ]


def _has_several_sites(rule_sets: Sequence[TemplateRules]) -> bool:
    """A directory is no further site if an earlier site has one of its templates."""
    fingerprints_by_site: dict[str, list[frozenset[int]]] = defaultdict(list)
    for rules in sorted(rule_sets, key=lambda rules: is_directory(rules.site)):
        fingerprints_by_site[rules.site] += rules.dom_fingerprints
    (_, known), *others = fingerprints_by_site.items()
    return any(
        not is_directory(site)
        or compute_max_overlap(known, dom_fingerprints) < MIN_RULES_OVERLAP
        for site, dom_fingerprints in others
    )


def enrich_schema(
    vertical: ItemSchema,
    rule_sets: Sequence[TemplateRules],
    site_rules: Sequence[TemplateRules] = (),
) -> ItemSchema:
    """The vertical with the label texts, examples and patterns that the labels showed.

    Those of `site_rules`, the site's own, count whether or not they are shared.
    """
    candidates = (
        rules if rules in site_rules else rules.get_shared_part(vertical)
        for rules in rule_sets
        if rules.is_about(vertical)
    )
    parts = list(filter(None, candidates))
    if not any(part.fields for part in parts):
        return vertical

    def enrich_labelled_field(item_field: FieldSpec) -> FieldSpec:
        name = item_field.name
        learned = [
            part.fields[name].vocabulary for part in parts if name in part.fields
        ]
        return enrich_field(item_field, learned) if learned else item_field

    return vertical.with_fields(map(enrich_labelled_field, vertical.fields))
