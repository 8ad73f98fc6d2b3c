"""One page and vertical as the network's inputs, with the right rows and cuts."""

import re
from dataclasses import dataclass

import numpy as np

from pretraining.text_labels import match_lines
from scrapy_structor.dom.candidates import Candidate, Value, list_candidates
from scrapy_structor.labels.label import Label, LabelledPage
from scrapy_structor.model.arrays import Floats
from scrapy_structor.model.candidate_features import (
    CandidateInputs,
    build_candidate_inputs,
)
from scrapy_structor.model.field_features import FieldFeatures, ModelInputs
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.values.availability import AVAILABILITY, find_availability
from scrapy_structor.values.link import IMAGE
from scrapy_structor.values.text import normalize_key

_MAX_RIGHT_ROWS = 30
_DAY_ONLY_CREDIT = 0.9
_MIN_MATCH = 0.5
_LIST_SHARPNESS = 6  # a list with an entry too many must score well below the right one
_MISSPELT_CREDIT = 0.2  # for another case or punctuation than the label's
# The corpus labels a product with a working buy button as in stock, and does not say
# which element that is. This finds it for training; the network has no such list.
BUY_BUTTON = re.compile(
    r"(?i)\b(?:add|adicionar|añadir|agregar|ajouter|aggiungi|dodaj|p[rř]ida[tť]|vložit"
    r"|l[äæe]gg?|lisää|tilføj|adaugă|pievienot|in|ins|zum|do|u|v)\b.{0,18}"
    r"(?:cart|bag\b|basket|trolley|carr[iole]|cesta|sacola|panier|warenkorb|einkaufs"
    r"|winkel|kos[zh]y|koš|korp|kurv|varukorg|ostoskori|co[sș]\b|groz)"
    r"|^(?:buy|order)(?: it)?(?: now| online)?\W*$|^(?:jetzt )?(?:kaufen|bestellen)"
    r"|^(?:comprar?|acheter|commander|acquista|koupit|kúpiť|kup|kupi|kupuję|köp|kjøp|køb"
    r"|osta|kopen|bestel|mua|купить|купити|купи)\b.{0,12}$|корзин|кошик|kosárba"
    r"|sepete ekle|καλάθι|カートに|かごに|加入购物|加入購物|立即购买|구매하기|giỏ hàng"
)
_CART_LINK = re.compile(r"(?i)\b(?:added|adding|items?|your|view|zum warenkorb$)")

type Credited = list[tuple[Candidate, float]]


@dataclass(slots=True)
class Example:
    inputs: ModelInputs
    candidates: CandidateInputs | None  # of the rows that hold a right value
    credits: Floats  # [candidates], from 0 to 1
    is_whole: Floats  # [candidates]: 1 for a right one that is most of its row's text
    is_labelled: Floats  # [fields]; a labelled field without credit has no value
    line_labels: Floats  # for `inputs.texts`, one after another
    detail_target: float  # the probability that the page classifier should give
    weight: float = 1  # how often it is drawn
    site: str = ""
    fold: int | None = None
    verticals: tuple[str, ...] = ()  # the page's, and the one that it is read as
    view: str = ""


def build_example(
    features: FieldFeatures, labelled: LabelledPage
) -> tuple[Example, dict[str, list[Candidate]]]:
    """Also gives each field's right candidates."""
    fields, inputs = features.vertical.fields, features.inputs
    is_labelled = np.zeros(len(fields), np.float32)
    by_row: dict[int, Credited] = {}
    right: dict[str, list[Candidate]] = {}
    for column, field in enumerate(fields):
        if (label := labelled.labels.get(field.name)) is None or field.is_long_text:
            continue
        rows = features.get_rows(column)
        found = {} if label.is_none else _credit_rows(features, rows, field, label)
        # A value that no candidate gives must not teach that the page has none.
        is_unreachable = label.shown or (
            field.kind in (AVAILABILITY, IMAGE) and label.typed
        )
        is_labelled[column] = bool(found) or not is_unreachable
        by_row |= found
        right[field.name] = [
            c
            for credited_row in found.values()
            for c, credit in credited_row
            if credit == 1
        ]
    line_labels = [np.zeros(0, bool)]
    for text in inputs.texts:
        label = labelled.labels.get(fields[text.column].name)
        spans = list(map(features.get_span, features.get_rows(text.column)))
        is_part, is_covered = match_lines(spans, label or Label([]))
        # Of a cropped page's text, what is left is right.
        is_complete = is_covered or labelled.origin == "cropped"
        is_labelled[text.column] = label is not None and is_complete
        line_labels.append(is_part)
    pairs = [pair for credited_row in by_row.values() for pair in credited_row]
    candidates = {
        row: [c for c, _ in credited_row] for row, credited_row in by_row.items()
    }
    example = Example(
        inputs,
        build_candidate_inputs(features, candidates) if by_row else None,
        np.array([credit for _, credit in pairs], np.float32),
        np.array([credit == 1 and _is_whole(c) for c, credit in pairs], np.float32),
        is_labelled,
        np.concatenate(line_labels, dtype=np.float32),
        float(labelled.is_detail),
    )
    return example, right


def _credit_rows(
    features: FieldFeatures, rows: range, field: FieldSpec, label: Label
) -> dict[int, Credited]:
    page, by_row = features.page, {}
    for row in rows:
        span = features.get_span(row)
        index = page.span_indices[features.inputs.row_spans[row]]
        if field.kind is AVAILABILITY:
            credited = _credit_availability(features, row, index, field, label)
        elif label.may_be_in(
            page.keys[index] if len(span.text) < 200 else normalize_key(span.text),
            field,
        ):
            candidates = list_candidates(span, field, features.page.context)
            credited = [(c, _match_value(label, c.value, field)) for c in candidates]
        else:
            continue
        if any(credit for _, credit in credited):
            by_row[row] = credited
    best = max(
        (credit for credited_row in by_row.values() for _, credit in credited_row),
        default=0,
    )
    if best < _MIN_MATCH:
        return {}
    spellings = {*label.shown, *label.hidden}
    is_spelt = not field.kind.find and any(
        credit == best and spellings.issuperset(c.value.texts)
        for credited_row in by_row.values()
        for c, credit in credited_row
    )

    def adjust(candidate: Candidate, credit: float) -> float:
        is_misspelt = is_spelt and not spellings.issuperset(candidate.value.texts)
        return (credit / best) ** _LIST_SHARPNESS * (
            _MISSPELT_CREDIT if is_misspelt else 1
        )

    adjusted = {
        row: [(c, adjust(c, credit)) for c, credit in credited_row]
        for row, credited_row in by_row.items()
    }
    ranks = {
        row: max(credit * (1 + _is_whole(c)) for c, credit in credited_row)
        for row, credited_row in adjusted.items()
    }
    kept = sorted(ranks, key=lambda row: -ranks[row])[:_MAX_RIGHT_ROWS]
    return {row: adjusted[row] for row in sorted(kept) if ranks[row] > 0.02}


def _match_value(label: Label, value: Value, field: FieldSpec) -> float:
    """The corpus's dates have no time. The same day with its time is the better."""
    if field.kind.name != "timestamp" or not label.typed:
        return label.match(value, field)
    if not value.typed[0].startswith(tuple(label.typed)):
        return 0
    return 1 if "T" in value.typed[0] else _DAY_ONLY_CREDIT


def _credit_availability(
    features: FieldFeatures, row: int, index: int, field: FieldSpec, label: Label
) -> Credited:
    """A statement of the right state counts or, if there is none, a buy button."""
    span, columns = features.get_span(row), features.page.token_columns
    is_token = index < len(features.page.tokens)
    if is_token and span.is_visible and columns["is_hidden"][index]:
        return []
    key, statements = features.page.keys[index], list(map(normalize_key, label.shown))
    is_anchor = key in statements or any(
        len(s) > 5 and key.startswith(s) for s in statements
    )
    if not statements and is_token and BUY_BUTTON.search(span.text):
        is_anchor = (
            not _CART_LINK.match(span.text)
            and not columns["in_chrome"][index]
            and ("InStock" in label.typed or bool(columns["is_disabled"][index]))
        )
    if not (is_anchor or find_availability(span.text)):
        return []
    return [
        (
            c,
            label.match(c.value, field)
            * (is_anchor or c.transforms[0][0][0] != "means"),
        )
        for c in list_candidates(span, field, features.page.context)
    ]


def _is_whole(candidate: Candidate) -> bool:
    length = sum(map(len, candidate.value.texts))
    return 2 * length >= len(candidate.span.text) or len(candidate.span.text) < 30
