"""Recognizes one record under several URLs, before and after it is requested."""

import json
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain
from typing import Any, NamedTuple

from scrapy_structor.spiders.database import compute_id
from scrapy_structor.spiders.links import Link
from scrapy_structor.spiders.urls import ParsedUrl

_NAME_FIELDS = ("name", "title", "headline")
_IDENTIFIER_FIELD = re.compile(r"sku|gtin|isbn|mpn")
_PAGE_FIELDS = ("url", "canonicalUrl", "scraped_at", "vertical")
# A token position stops counting as an identifier above this share of the items.
_MAX_COLLISION_SHARE = 0.1


class ItemSummary(NamedTuple):
    name: int
    values: dict[str, int]  # hashes, by field name
    number: str | None
    canonical_key: str | None


@dataclass
class IndexStats:
    item_count: int = 0
    self_canonical_count: int = 0
    collision_counts: dict[str, int] = field(default_factory=dict)  # by token position


class ItemIndex:
    """Maps each token that only one item has to that item's page.

    Tokens are the parts of the item's URL, its canonical URL and its identifiers.
    """

    def __init__(
        self, database: sqlite3.Connection, site: str, stats: IndexStats
    ) -> None:
        self._database, self._site, self._stats = database, site, stats

    def add_thumbnails(self, links: Iterable[Link]) -> None:
        rows = [(link.url.id, compute_id(link.image)) for link in links if link.image]
        self._database.executemany(
            "INSERT OR IGNORE INTO thumbnails VALUES (?, ?)", rows
        )

    def find_shared_positions(self, url: ParsedUrl) -> list[str]:
        """The positions of the identifying tokens that `url` shares with one item.

        A different thumbnail adds a position, so that `/men/tee` and `/women/tee` are
        judged apart from a site's true aliases.
        """
        counts = self._stats.collision_counts
        max_count = 1 + _MAX_COLLISION_SHARE * self._stats.item_count
        tokens = {p: v for p, v in url.tokens.items() if counts.get(p, 0) <= max_count}
        owners = self._find_owners(tokens)
        positions = sorted(chain(*owners.values()))
        positions = [p for p in positions if p not in counts] or positions
        if owners and all(self._has_other_image(url.id, owner) for owner in owners):
            positions.append("other image")
        return positions

    def _has_other_image(self, first_id: int, second_id: int) -> bool:
        statement = "SELECT image_id FROM thumbnails WHERE page_id = ?"
        first = set(self._database.execute(statement, [first_id]))
        second = set(self._database.execute(statement, [second_id]))
        return bool(first and second) and first.isdisjoint(second)

    def reserve_tokens(self, page_id: int, url: ParsedUrl) -> None:
        """For a requested page that will probably give an item."""
        rows = [
            (compute_id(self._site, *token), page_id) for token in url.tokens.items()
        ]
        self._database.executemany("INSERT OR IGNORE INTO tokens VALUES (?, ?)", rows)

    def add_item(
        self,
        page_id: int,
        url: ParsedUrl,
        canonical_url: ParsedUrl | None,
        item: Mapping[str, Any],
    ) -> bool:
        """Returns False if another URL has given the same record."""
        summary = _summarize_item(item, url, canonical_url)
        tokens = url.tokens | {
            "canonical": (canonical_url or url).key,
            "path": url.path,
            # Still unique where two items share a slug.
            "slug and values": str((url.segments[-1:], summary.values or url.key)),
        }
        for name, value_hash in summary.values.items():
            if _IDENTIFIER_FIELD.match(name):
                tokens[f"identifier:{name}"] = str(value_hash)
        owners = self._find_owners(tokens)
        originals = {owner: self._load_summary(owner) for owner in owners}
        for owner, original in originals.items():
            if not original:
                continue
            if self._is_same_record(summary, original, owners[owner]) or (
                "canonical" in owners[owner] and self._is_variant(url, canonical_url)
            ):
                return False
        self._stats.item_count += 1
        self._stats.self_canonical_count += summary.canonical_key == url.key
        shared = {p for owner in owners if originals[owner] for p in owners[owner]}
        collision_counts = Counter(self._stats.collision_counts)
        for position, value in tokens.items():
            token_id = compute_id(self._site, position, value)
            [(owner,)] = self._database.execute(
                "INSERT INTO tokens VALUES (?1, ?2) ON CONFLICT DO UPDATE "
                "SET page_id = iif(page_id IS NULL OR ?3, NULL, ?2) RETURNING page_id",
                (token_id, page_id, position in shared),
            )
            if owner is None:
                collision_counts[position] += 1
        self._stats.collision_counts = dict(collision_counts)
        self._database.execute(
            "INSERT OR REPLACE INTO items VALUES (?, ?)", (page_id, json.dumps(summary))
        )
        return True

    def _is_variant(self, url: ParsedUrl, canonical_url: ParsedUrl | None) -> bool:
        """Whether `url` adds only parameters or a category path to `canonical_url`."""
        return (
            canonical_url is not None
            # Sites whose canonical links drop the record's id have none that is exact.
            and self._stats.self_canonical_count > 1
            and url.segments[-1:] == canonical_url.segments[-1:]
            and set(canonical_url.parameters) <= set(url.parameters)
        )

    def _is_same_record(
        self, new: ItemSummary, old: ItemSummary, shared_positions: list[str]
    ) -> bool:
        # A token of the only item so far may be one that all items will share.
        are_tokens_unique = self._stats.item_count > 1
        has_identifier = any(p.startswith("identifier:") for p in shared_positions)
        equal_fields = {name for name, _ in new.values.items() & old.values.items()}
        if new.name != old.name:  # it may be a translation
            has_same_offer = {"image_url", "price"} <= equal_fields
            return are_tokens_unique and has_identifier and has_same_offer
        if are_tokens_unique and (
            "canonical" in shared_positions
            # The parameters select a variant, whose price and SKU may differ.
            or ("path" in shared_positions and new.canonical_key == old.canonical_key)
        ):
            return True
        if equal_fields != new.values.keys() & old.values.keys():
            return False
        has_same_number = None in (new.number, old.number) or new.number == old.number
        return has_identifier or has_same_number or "canonical" in shared_positions

    def _find_owners(self, tokens: dict[str, str]) -> dict[int, list[str]]:
        owners = defaultdict(list)
        for position, value in tokens.items():
            row = self._database.execute(
                "SELECT page_id FROM tokens WHERE id = ? AND page_id IS NOT NULL",
                [compute_id(self._site, position, value)],
            ).fetchone()
            if row:
                owners[row[0]].append(position)
        return owners

    def _load_summary(self, page_id: int) -> ItemSummary | None:
        statement = "SELECT summary FROM items WHERE page_id = ?"
        row = self._database.execute(statement, [page_id]).fetchone()
        return ItemSummary(*json.loads(row[0])) if row else None


def _summarize_item(
    item: Mapping[str, Any], url: ParsedUrl, canonical_url: ParsedUrl | None
) -> ItemSummary:
    # Lists are left out: breadcrumbs depend on the category in the URL.
    values = {
        name: compute_id(str(value))
        for name, value in item.items()
        if name not in _PAGE_FIELDS and isinstance(value, str | int | float | Decimal)
    }
    names = [values[name] for name in _NAME_FIELDS if name in values]
    return ItemSummary(
        names[0] if names else compute_id(values or url.key),
        values,
        url.tokens.get("number"),
        canonical_url.key if canonical_url else None,
    )
