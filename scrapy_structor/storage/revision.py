"""The hash of everything in a model or a vertical that can change one site's items."""

import hashlib
import json
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from scrapy_structor.dom.peers import MIN_TEMPLATE_OVERLAP
from scrapy_structor.induction.clustering import compute_max_overlap
from scrapy_structor.induction.template_rules import TemplateRules
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.storage.serializers import serialize_rules

# Raise it when selectors, samples or structural features change their meaning.
_VERSION = "3"


def compute_revision(
    network_fingerprint: str,
    rule_sets: Sequence[TemplateRules],
    site: str,
    vertical: ItemSchema,
    load_fingerprints: Callable[[], Sequence[frozenset[int]]],
) -> str:
    """`load_fingerprints` gives the site's layouts, for rules from saved pages."""
    load_fingerprints = cache(load_fingerprints)
    hashes = hash_shared_rules(rule_sets, vertical)
    for rules in rule_sets:
        if rules.is_about(vertical) and (
            rules.is_from(site)
            or (
                rules.may_be_from(site)
                and compute_max_overlap(rules.dom_fingerprints, load_fingerprints())
                >= MIN_TEMPLATE_OVERLAP
            )
        ):
            hashes.add(hash_rules(rules))
    parts = [_VERSION, network_fingerprint, vertical.fingerprint, *sorted(hashes)]
    return _hash_text(" ".join(parts))


def hash_shared_rules(
    rule_sets: Sequence[TemplateRules], vertical: ItemSchema
) -> set[str]:
    """Hashes the parts of `rule_sets` that apply on every site."""
    parts = (rules.get_shared_part(vertical) for rules in rule_sets)
    return {hash_rules(part) for part in parts if part}


@lru_cache(maxsize=4096)
def hash_rules(rules: TemplateRules) -> str:
    return _hash_text(json.dumps(serialize_rules(rules), sort_keys=True))


def _hash_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
