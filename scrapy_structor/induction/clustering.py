"""Template clustering: pages belong together if their DOM fingerprints overlap."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product
from typing import Protocol

from scrapy_structor.dom.peers import MIN_TEMPLATE_OVERLAP, compute_overlap

type DomFingerprint = frozenset[int]


class HasFingerprint(Protocol):
    @property
    def dom_fingerprint(self) -> DomFingerprint: ...


@dataclass
class _Cluster[T]:
    dom_fingerprint: DomFingerprint  # of its first member
    members: list[T]


def find_nearest[T: HasFingerprint](
    dom_fingerprint: DomFingerprint,
    clusters: Iterable[T],
    min_overlap: float = MIN_TEMPLATE_OVERLAP,
) -> T | None:
    """The first cluster with the highest overlap, if that reaches `min_overlap`."""
    scored = (
        (compute_overlap(cluster.dom_fingerprint, dom_fingerprint), cluster)
        for cluster in clusters
    )
    overlap, nearest = max(scored, key=lambda pair: pair[0], default=(0, None))
    return nearest if overlap >= min_overlap else None


def cluster_by_template[T](
    items: Iterable[T], key: Callable[[T], DomFingerprint]
) -> list[list[T]]:
    """Each item joins its nearest cluster, or starts one. The order is kept."""
    clusters: list[_Cluster[T]] = []
    for item in items:
        if cluster := find_nearest(dom_fingerprint := key(item), clusters):
            cluster.members.append(item)
        else:
            clusters.append(_Cluster(dom_fingerprint, [item]))
    return [cluster.members for cluster in clusters]


def compute_max_overlap(
    first: Iterable[DomFingerprint], second: Iterable[DomFingerprint]
) -> float:
    return max((compute_overlap(*pair) for pair in product(first, second)), default=0)
