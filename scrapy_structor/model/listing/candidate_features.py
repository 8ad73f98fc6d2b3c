"""The features of the candidates for a card's fields and for the next page."""

import re
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from scrapy_structor.dom.tree import Element
from scrapy_structor.dom.visibility import Appearance
from scrapy_structor.dom.words import split_words
from scrapy_structor.model.arrays import number_values, to_flags, to_integers
from scrapy_structor.model.features import Columns, describe_shapes, scale_count
from scrapy_structor.model.listing.candidates import NEXT_PAGE, Candidate
from scrapy_structor.model.listing.network import Inputs
from scrapy_structor.model.listing.page_index import HEADING_TAGS, PageIndex
from scrapy_structor.model.word_vectors import WordVectors
from scrapy_structor.values.text import normalize_key

_NUMBER = re.compile(r"\d{1,6}")
_TAG_FEATURES = {
    "link": ("a",),
    "heading": HEADING_TAGS,
    "bold": ("b", "strong", "ins"),
    "small": ("small", "sup", "sub"),
    "button": ("button", "label"),
    "paragraph": ("p",),
    "list_item": ("li", "dd"),
}


def encode_candidates(
    index: PageIndex, head: str, candidates: list[Candidate], vectors: WordVectors
) -> Inputs:
    """The groups are a candidate's slot, which all cards have, and its card."""
    cards = number_values(candidate.card for candidate in candidates)
    lineages = [_get_lineage(index, candidate) for candidate in candidates]
    tags = [{element.tag for element in lineage} for lineage in lineages]
    appearances = to_integers(index.get_appearance(c.element) for c in candidates)
    values = number_values(candidate.value for candidate in candidates)
    pairs = number_values(zip(cards.tolist(), values.tolist(), strict=True))
    cards_by_value = np.bincount(values, 1 / np.bincount(pairs)[pairs])[values]
    ordinals: Counter[object] = Counter()
    slot_keys = []
    for candidate, lineage in zip(candidates, lineages, strict=True):
        path = *[(e.tag, e.classes[:1]) for e in lineage[:2]], candidate.attribute
        ordinals[candidate.card, path] += 1
        slot_keys.append((path, ordinals[candidate.card, path]))
    slots = values if head == NEXT_PAGE else number_values(slot_keys)
    starts = to_integers(candidate.start for candidate in candidates)
    ends = to_integers(candidate.end for candidate in candidates)
    card_indices = to_integers(candidate.card for candidate in candidates)
    offsets = starts - index.starts[card_indices]
    columns = describe_shapes([candidate.text for candidate in candidates]) | {
        **{
            f"in_{name}": to_flags(not own.isdisjoint(members) for own in tags)
            for name, members in _TAG_FEATURES.items()
        },
        **{f"is_{flag.name}".lower(): appearances & flag > 0 for flag in Appearance},
        "is_attribute": to_flags(candidate.attribute for candidate in candidates),
        "node_count": scale_count(ends - starts, 1.5),
        "is_whole_element": to_flags(
            c.end - c.start == c.element.end - c.element.start for c in candidates
        ),
        "is_first": np.diff(cards, prepend=-1) > 0,
        "offset": scale_count(offsets, 3),
        "position": offsets / (index.ends - index.starts)[card_indices].clip(1),
        "repeats_in_card": scale_count(np.bincount(pairs)[pairs] - 1, 1),
        "share_of_cards_with_value": (cards_by_value - 1) / max(int(cards.max()), 1),
        "share_of_cards_with_slot": np.bincount(slots)[slots] / (cards.max() + 1),
    }
    columns |= _DESCRIBERS[head](index, candidates)
    texts = [
        [
            [f"{c.attribute} {c.element.get('rel')}", index.get_name_text(lineage[0])],
            [index.get_name_text(element) for element in lineage[1:3]],
            _get_own_texts(index, head, c),
            index.texts[max(c.start - 1, index.starts[c.card]) : c.start],
            index.texts[c.end : min(c.end + 1, index.ends[c.card])],
        ]
        for c, lineage in zip(candidates, lineages, strict=True)
    ]
    contexts = np.arange(len(candidates))
    return Inputs.encode(columns, texts, contexts, [slots, cards], vectors)


def _get_lineage(index: PageIndex, candidate: Candidate) -> list[Element]:
    """The candidate's element and its nearest ancestors inside the card."""
    lineage, card = [candidate.element], index.elements[candidate.card]
    while len(lineage) < 5 and lineage[-1] is not card and lineage[-1].parent:
        lineage.append(lineage[-1].parent)
    return lineage


def _get_own_texts(index: PageIndex, head: str, candidate: Candidate) -> list[str]:
    element = candidate.element
    if head == "image_url":
        return [candidate.text[-40:]]
    texts = index.texts[candidate.start : min(candidate.end, candidate.start + 3)]
    if head == NEXT_PAGE:  # an icon says it in its attributes
        for part in index.get_subtree(index.indices[element])[:3]:
            texts += map(part.get, ("title", "aria-label", "alt"))
            texts += [index.get_name_text(part)] if part is not element else []
    return texts


def _describe_links(index: PageIndex, candidates: list[Candidate]) -> Columns:
    subtrees = [index.get_subtree(index.indices[c.element]) for c in candidates]
    lengths = to_integers(
        sum(map(len, index.texts[c.start : c.end])) for c in candidates
    )
    cards = number_values(candidate.card for candidate in candidates)
    longest = np.zeros_like(lengths)
    np.maximum.at(longest, cards, lengths)
    return {
        "has_image": to_flags(any(e.tag == "img" for e in own) for own in subtrees),
        "has_heading": to_flags(
            any(e.tag in HEADING_TAGS for e in s) for s in subtrees
        ),
        "has_query": to_flags("?" in candidate.text for candidate in candidates),
        "has_fragment": to_flags("#" in candidate.text for candidate in candidates),
        "text_length": scale_count(lengths),
        "share_of_longest": lengths / longest[cards].clip(1),
    }


def _describe_names(index: PageIndex, candidates: list[Candidate]) -> Columns:
    rows = []
    for card, members in _group_by_card(candidates).items():
        hrefs = Counter(filter(None, index.hrefs[card : index.stops[card]]))
        main_href = hrefs.most_common(1)[0][0]
        slug = set(split_words(main_href.partition("?")[0][-150:]))
        keys = [normalize_key(candidate.text) for candidate in members]
        labels = {key for key, c in zip(keys, members, strict=True) if c.attribute}
        shown = {key for key, c in zip(keys, members, strict=True) if not c.attribute}
        longest = max(len(candidate.text) for candidate in members)
        for key, candidate in zip(keys, members, strict=True):
            words = set(split_words(candidate.text))
            others = shown if candidate.attribute else labels
            anchors = (e for e in _get_lineage(index, candidate) if e.tag == "a")
            rows.append(
                {
                    "match_equal": key in others,
                    "match_inside": max(
                        (
                            len(key) / len(other)
                            for other in others
                            if key in other and key
                        ),
                        default=0,
                    ),
                    "match_of_slug": len(words & slug) / max(len(slug), 1),
                    "match_in_slug": len(words & slug) / max(len(words), 1),
                    "in_main_link": any(e.get("href") == main_href for e in anchors),
                    "is_truncated": candidate.text.endswith(("...", "…")),
                    "has_price": index.is_price[candidate.start : candidate.end].any(),
                    "share_of_longest": len(candidate.text) / longest,
                    "line_count": _count_lines(index, candidate) / 2,
                }
            )
    return _transpose_rows(rows)


def _describe_amounts(index: PageIndex, candidates: list[Candidate]) -> Columns:
    rows = []
    for members in _group_by_card(candidates).values():
        is_price = [index.is_price[c.start : c.end].any() for c in members]
        prices = {c.value for c, flag in zip(members, is_price, strict=True) if flag}
        for candidate, flag in zip(members, is_price, strict=True):
            start, end, amount = candidate.start, candidate.end, candidate.value
            nested = [
                other.end - other.start - (end - start)
                for other in members
                if other.start < end and start < other.end and other.value != amount
            ]
            higher = [float(price) for price in prices if price > amount]
            lower = [float(price) for price in prices if price < amount]
            before, _, after = index.tree.get_text(start, end).partition(candidate.text)
            following = after or "".join(index.texts[end : end + 1])
            rows.append(
                {
                    "is_price": flag,
                    "higher_count": len(higher) / 2,
                    "lower_count": len(lower) / 2,
                    "share_of_higher": float(amount) / min(higher, default=np.inf),
                    "lower_share": max(lower, default=0) / float(amount),
                    "is_difference": any(price - amount in prices for price in prices),
                    "is_in_longer_span": max(nested, default=0) > 0,
                    "holds_shorter_span": min(nested, default=0) < 0,
                    "text_before": min(len(before), 20) / 10,
                    "text_after": min(len(after), 20) / 10,
                    "precedes_slash": following.lstrip().startswith("/"),
                    "follows_operator": before.rstrip().endswith(("-", "+", "x", "(")),
                    "line_count": _count_lines(index, candidate) / 2,
                }
            )
    return _transpose_rows(rows)


def _describe_images(index: PageIndex, candidates: list[Candidate]) -> Columns:
    rows = []
    for members in _group_by_card(candidates).values():
        elements = list(dict.fromkeys(candidate.element for candidate in members))
        counts = Counter(candidate.element for candidate in members)
        for candidate in members:
            element, width = candidate.element, candidate.element.get("width")
            rows.append(
                {
                    "element_ordinal": elements.index(element) / 2,
                    "has_alternative": counts[element] > 1,
                    "is_img": element.tag == "img",
                    "is_src": candidate.attribute == "src",
                    "is_srcset": candidate.attribute.endswith("set"),
                    "is_svg_or_gif": candidate.text.endswith((".svg", ".gif")),
                    "is_jpeg": ".jp" in candidate.text.lower(),
                    "is_small": width.isdecimal() and len(width) <= 2,
                    "alt_length": min(len(element.get("alt")), 40) / 20,
                }
            )
    return _transpose_rows(rows)


def _describe_page_links(index: PageIndex, candidates: list[Candidate]) -> Columns:
    page_url = index.page.url
    page_words = {word for word in split_words(page_url) if not word.isdecimal()}
    page_numbers = Counter(map(int, _NUMBER.findall(page_url)))
    numbered_starts = {c.start for c in candidates if c.text.isdecimal()}
    rows = []
    for _, element, start, end, _, text, url in candidates:
        words = {word for word in split_words(url[:300]) if not word.isdecimal()}
        numbers = Counter(map(int, _NUMBER.findall(url[:300])))
        added, removed = numbers - page_numbers, page_numbers - numbers
        number = int(text) if _NUMBER.fullmatch(text) else -1
        previous = [
            at
            for at in range(max(start - 2, 0), start)
            if index.texts[at].strip("[]()| ") == str(number - 1)
        ]
        nearby = index.texts[max(start - 4, 0) : start], index.texts[end : end + 4]
        rows.append(
            {
                "rel_next": "next" in element.get("rel").lower().split(),
                "is_in_head": element.tag == "link",
                "is_number": number >= 0,
                "is_two": number == 2,
                "follows_previous_number": bool(previous),
                "follows_current_number": not numbered_starts.issuperset(previous),
                "numbers_before": sum(map(str.isdecimal, nearby[0])) / 2,
                "numbers_after": sum(map(str.isdecimal, nearby[1])) / 2,
                "forward_arrows": sum(map(text.count, ">›→❯▶►")) + 1.5 * ("»" in text),
                "backward_arrows": sum(map(text.count, "<‹«←❮◀◄")),
                "url_similarity": len(words & page_words) / len(words | page_words),
                "url_keeps_words": words >= page_words,
                "url_adds_one_number": added.total() == 1,
                "url_adds_two": 2 in added and not removed,
                "url_increments": any(old + 1 in added for old in removed),
                "url_decreases": max(added, default=0) < max(removed, default=0),
            }
        )
    return _transpose_rows(rows)


def _count_lines(index: PageIndex, candidate: Candidate) -> int:
    return len(
        {node.line for node in index.tree.nodes[candidate.start : candidate.end]}
    )


def _group_by_card(candidates: list[Candidate]) -> dict[int, list[Candidate]]:
    groups = defaultdict(list)
    for candidate in candidates:
        groups[candidate.card].append(candidate)
    return groups


def _transpose_rows(rows: list[dict[str, Any]]) -> Columns:
    return {name: [row[name] for row in rows] for name in rows[0]}


_DESCRIBERS = {
    "url": _describe_links,
    "name": _describe_names,
    "price": _describe_amounts,
    "image_url": _describe_images,
    NEXT_PAGE: _describe_page_links,
}
