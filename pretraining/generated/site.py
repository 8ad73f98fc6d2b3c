"""A whole site from a seed."""

from dataclasses import dataclass
from random import Random

from .detail import render_detail_page
from .formats import Writer
from .others import PAGE_TYPES, render_other_page
from .page import GeneratedPage
from .records import Record, make_record
from .style import Style
from .values import Values

# A crawl's first pages often come from one listing, and so share these.
_OF_A_CATEGORY = ("publisher", "brand", "company", "team", "genre", "cuisine", "type")


@dataclass(frozen=True)
class GeneratedSite:
    """Detail pages of one template, and other pages in the same chrome."""

    details: list[GeneratedPage]
    others: list[GeneratedPage]


def generate_site(
    vertical: str, seed: int, values: Values, pages: int = 2
) -> GeneratedSite:
    """Invent a site with `pages` detail pages; equal arguments give an equal site."""
    style, rows = Style(vertical, seed), values.of(vertical)
    writer = Writer(style, Random(style.seed))
    # Some listings come in pairs, so that having peers does not mark a detail page.
    kinds = (
        writer.rng.sample(PAGE_TYPES, 2)
        if writer.rng.random() < 0.7
        else ["category"] * 2
    )
    if vertical == "article":
        kinds = [kind for kind in kinds if kind not in ("article", "story")]
    if style.owner_field == "name":  # the whole site is about one restaurant
        kinds, pages = [], 1
    others = [render_other_page(writer, rows, kind) for kind in kinds]
    own = writer.rng.sample(rows, min(pages, len(rows)))
    details = []
    shared: Record = {}
    for number in range(pages):
        record = make_record(writer, [own[number % len(own)]] if own else [])
        if number and style.chance("one category", 0.25):
            record |= shared
        shared = {key: record[key] for key in _OF_A_CATEGORY if key in record}
        details.append(render_detail_page(writer, rows, record))
    return GeneratedSite(details, others)
