"""Elements that may be product cards, and the features that tell the main list."""

import re
from collections import Counter

import numpy as np

from scrapy_structor.dom.structured_data import is_json_ld
from scrapy_structor.dom.visibility import Appearance
from scrapy_structor.model.arrays import Integers, number_values, to_flags, to_integers
from scrapy_structor.model.features import Columns, scale_count
from scrapy_structor.model.listing.network import Inputs
from scrapy_structor.model.listing.page_index import HEADING_TAGS, PageIndex
from scrapy_structor.model.word_vectors import WordVectors

# The heads. Both score cards: the best one's PAGE score is that of the page.
PAGE, CARD = "page", "card"
_MAX_CARD_NODES = 150
_MAX_CARD_ELEMENTS = 600
_MAX_CARD_LINKS = 80
_MIN_PROSE_LENGTH = 100
_SCHEMA_TYPE = re.compile(r'"@type"\s*:\s*"(\w+)"')
_SCHEMA_TYPES = ("Product", "Offer", "ItemList", "CollectionPage", "Article")


def propose_cards(index: PageIndex) -> tuple[Integers, Integers]:
    """Returns element indices, and each one's group of elements with the same path.

    A card has a link and text, and either a price or, if it is repeated, an image or
    a group with prices. Of wrappers around the same content the outermost is kept.
    """
    links = index.count_elements(to_flags(index.hrefs))
    groups = index.group_elements(np.flatnonzero(links).tolist())
    nodes, images = index.ends - index.starts, index.count_elements(index.is_image)
    has_price = _sum_nodes(index.is_price, index.starts, index.ends) > 0
    parents = to_integers(index.parents)
    is_wrapped = (nodes == nodes[parents]) & (images == images[parents])
    sizes = np.bincount(groups)[groups]
    is_priced_group = 2 * np.bincount(groups, has_price)[groups] >= sizes
    is_card = (
        (links > 0)
        & (links <= _MAX_CARD_LINKS)
        & (nodes > 0)
        & (nodes <= _MAX_CARD_NODES)
        & (index.stops - np.arange(len(nodes)) <= _MAX_CARD_ELEMENTS)
        & (np.bincount(groups, ~is_wrapped | (links < links[parents]))[groups] > 0)
        & (has_price | is_priced_group | ((images > 0) & (sizes > 2)))
    )
    cards = np.flatnonzero(is_card)
    return cards, number_values(groups[cards].tolist())


def encode_cards(
    index: PageIndex, cards: Integers, groups: Integers, vectors: WordVectors
) -> Inputs:
    """A run is a group's consecutive cards with no text between them."""
    starts, ends = index.starts[cards], index.ends[cards]
    order = np.argsort(groups, stable=True)
    is_first = np.ones(len(cards), bool)
    is_first[1:] = (np.diff(groups[order]) > 0) | (starts[order][1:] > ends[order][:-1])
    runs = np.empty_like(groups)
    runs[order] = is_first.cumsum() - 1
    firsts, lasts = order[is_first], order[np.roll(is_first, -1)]
    columns = _describe_contents(index, cards, groups, runs)
    columns |= _describe_positions(index, starts[firsts][runs], ends[lasts][runs])
    columns |= _describe_page(index)
    columns |= _describe_title(
        index,
        starts[np.unique(groups, return_index=True)[1]][groups],
        ends[lasts][runs],
    )
    headings = np.flatnonzero(np.isin(index.tags, HEADING_TAGS))
    heading_counts = np.searchsorted(headings, cards[firsts])
    texts = [
        _collect_texts(index, cards[first], ends[last], headings[:count][-1:])
        for first, last, count in zip(firsts, lasts, heading_counts, strict=True)
    ]
    return Inputs.encode(columns, texts, runs, [runs, groups], vectors)


def _describe_contents(
    index: PageIndex, cards: Integers, groups: Integers, runs: Integers
) -> Columns:
    starts, ends = index.starts[cards], index.ends[cards]
    parents = to_integers(index.parents)[cards]
    lengths, is_link = to_integers(map(len, index.texts)), to_flags(index.hrefs)
    all_prices = _sum_nodes(index.is_price, index.starts, index.ends)
    all_images = index.count_elements(index.is_image)
    hrefs = [Counter(filter(None, index.hrefs[i : index.stops[i]])) for i in cards]
    main_hrefs = number_values(counts.most_common(1)[0][0] for counts in hrefs)
    link_pairs = number_values(zip(groups.tolist(), main_hrefs.tolist(), strict=True))
    has_price, has_image = all_prices[cards] > 0, all_images[cards] > 0
    is_complete = has_price & has_image
    is_complete_card = np.zeros(len(index.elements), bool)
    is_complete_card[cards[is_complete]] = True
    counts = {
        "nodes": ends - starts,
        "characters": _sum_nodes(lengths, starts, ends) / 20,
        "prices": all_prices[cards],
        "images": all_images[cards],
        "urls": to_integers(map(len, hrefs)),
        "headings": index.count_elements(np.isin(index.tags, HEADING_TAGS))[cards],
    }
    columns: Columns = {}
    for name, count in counts.items():
        mean = (np.bincount(groups, count) / np.bincount(groups))[groups]
        columns[name] = scale_count(count, 2)
        columns[f"{name}_deviation"] = np.abs(np.log((count + 1) / (mean + 1)))
    siblings = number_values(
        zip(parents.tolist(), index.tags[cards].tolist(), strict=True)
    )
    for name, members in ("group", groups), ("run", runs), ("sibling", siblings):
        priced_count = np.bincount(members, has_price)[members]
        characters = np.bincount(members, 20 * counts["characters"])[members]
        prices = np.bincount(members, counts["prices"])[members]
        columns |= {
            f"{name}_size": scale_count(np.bincount(members)[members], 2),
            f"{name}_priced_count": scale_count(priced_count, 2),
            f"{name}_share_of_largest": priced_count / max(priced_count.max(), 1),
            f"{name}_text_share": np.sqrt(characters / lengths.sum()),
            f"{name}_price_share": prices / max(index.is_price.sum(), 1),
        }
    elements = [index.elements[card] for card in cards]
    # The most cards of one group that an element holds: it is a row if it has several.
    child_counts = np.zeros(len(index.elements))
    for (parent, _), count in Counter(
        zip(parents[has_price].tolist(), groups[has_price].tolist(), strict=True)
    ).items():
        child_counts[parent] = max(child_counts[parent], count)
    return columns | {
        "has_price": has_price,
        "has_image": has_image,
        "has_one_url": counts["urls"] == 1,
        "has_repeated_url": to_flags(counts.total() > len(counts) for counts in hrefs),
        "cards_with_same_url": scale_count(np.bincount(link_pairs)[link_pairs] - 1, 2),
        "linked_images": scale_count(
            index.count_elements(is_link & (all_images > 0))[cards], 2
        ),
        "nested_cards": scale_count(
            index.count_elements(is_complete_card)[cards] - is_complete, 2
        ),
        "is_row": index.count_elements(child_counts > 1)[cards] > 0,
        "has_all_sibling_prices": all_prices[cards] == all_prices[parents],
        "has_all_sibling_images": all_images[cards] == all_images[parents],
        "is_hidden": to_flags(
            index.get_appearance(element) & Appearance.HIDDEN for element in elements
        ),
        **{
            f"has_{tag}": index.count_elements(index.tags == tag)[cards] > 0
            for tag in ("h1", "button", "input", "time")
        },
    }


def _describe_positions(index: PageIndex, starts: Integers, ends: Integers) -> Columns:
    """What lies around nodes[start:end], and between it and the page's main heading."""
    node_count = len(index.texts)
    titles = index.starts[(index.tags == "h1") & (index.ends > index.starts)]
    title_counts = np.searchsorted(titles, starts)
    title = np.concatenate([[0], titles])[title_counts]
    lengths = to_integers(map(len, index.texts))
    prose = lengths * (lengths >= _MIN_PROSE_LENGTH) / _MIN_PROSE_LENGTH
    is_page_number = np.zeros(node_count + 1, bool)
    is_page_number[index.starts[to_flags(index.hrefs)]] = True
    is_page_number = is_page_number[:-1] & (lengths <= 3)
    is_page_number &= to_flags(map(str.isdecimal, index.texts))
    after = np.minimum(ends + 15, node_count)
    return {
        "position": starts / node_count,
        "follows_h1": title_counts > 0,
        "precedes_h1": title_counts < len(titles),
        "nodes_since_h1": scale_count(starts - title),
        "prices_since_h1": scale_count(_sum_nodes(index.is_price, title, starts), 2),
        "prose_since_h1": scale_count(_sum_nodes(prose, title, starts), 2),
        "prices_before": scale_count(_sum_nodes(index.is_price, 0, starts), 3),
        "prices_after": scale_count(_sum_nodes(index.is_price, ends, node_count), 3),
        "prose_outside": scale_count(prose.sum() - _sum_nodes(prose, starts, ends)),
        "page_numbers_after": scale_count(_sum_nodes(is_page_number, ends, after), 1),
    }


def _describe_title(index: PageIndex, starts: Integers, ends: Integers) -> Columns:
    """A detail page's longest <h1> has a price and a form of its own close by."""
    titles = [e for e in index.elements if e.tag == "h1" and e.end > e.start]
    lengths = [sum(map(len, index.texts[e.start : e.end][:3])) for e in titles]
    title = titles[np.argmax(lengths)].end if titles else 0
    # Up to the group's first card, if that comes sooner.
    stops = np.where(ends > title, np.maximum(starts, title), len(index.texts))
    controls = index.starts[np.isin(index.tags, ("button", "input"))]
    has_control = np.bincount(controls, minlength=len(index.texts) + 1) > 0
    return {
        "title_length": scale_count(max(lengths, default=0) / 10, 1.5),
        **{
            f"{name}_near_title_{count}": scale_count(
                _sum_nodes(values, title, np.minimum(stops, title + count)), 1
            )
            * bool(titles)
            for name, values in (("prices", index.is_price), ("controls", has_control))
            for count in (8, 30)
        },
    }


def _describe_page(index: PageIndex) -> Columns:
    types: Counter[str] = Counter()
    for element in index.elements:
        if is_json_ld(element):
            types.update(_SCHEMA_TYPE.findall(element.source.text or ""))
        elif item_type := element.get("itemtype"):
            types[item_type.rpartition("/")[2]] += 1
        elif element.tag == "meta" and element.get("property") == "og:type":
            types[f"og:{element.get('content').lower().removeprefix('og:')}"] += 1
        elif element.tag in ("a", "link") and element.get("rel") in ("next", "prev"):
            types["pagination"] += 1
    return {
        **{f"page_has_{name}": types[name] > 0 for name in _SCHEMA_TYPES},
        "page_has_one_product": types["Product"] == 1,
        "page_is_og_product": types["og:product"] > 0,
        "page_has_rel_next": types["pagination"] > 0,
    }


def _collect_texts(
    index: PageIndex, card: int, end: int, headings: Integers
) -> list[list[str]]:
    """The bags of words of a run, from its first `card` to its last node, `end`."""
    element = index.elements[card]
    ancestors: list[str] = []
    while len(ancestors) < 10 and (element := element.parent or element).depth > 1:
        ancestors.append(f"{element.tag} {index.get_name_text(element)}")
    start = index.starts[card]
    return [
        [index.get_name_text(index.elements[card])],
        ancestors[:3],
        ancestors[3:],
        [index.texts[at] for at in index.starts[headings] if at < start],
        index.texts[max(start - 4, 0) : start],
        index.texts[end : end + 4],
    ]


def _sum_nodes(
    values: np.ndarray, starts: Integers | int, ends: Integers | int
) -> np.ndarray:
    totals = np.concatenate([[0], values.cumsum()])
    return np.asarray(totals[ends] - totals[starts])
