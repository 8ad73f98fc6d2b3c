"""The Structor network: heads that score spans against field embeddings.

P(value) is the sum, over a field's rows, of P(row) * P(transform that gives it | row).
"""

from typing import NamedTuple

from scrapy_structor.model.backend import Array
from scrapy_structor.model.batch import SHORTLIST_SIZE, Batch, CandidateBatch, TextBatch
from scrapy_structor.model.encoder import VECTOR_SCALE, PageEncoder, mix_states
from scrapy_structor.model.fusion import RegexFusion
from scrapy_structor.model.weights import Weights
from scrapy_structor.model.word_vectors import WordVectors

_FIELD_SIZE = 64
_ROW_SIZE = 80
_LINE_SIZE, _TEXT_LAYER_COUNT = 64, 3
_HEAD_SIZE = 96
_MESSAGE_SIZE = 12
_NEAR_DISTANCE, _FAR_DISTANCE = 6, 50  # tokens


class RowScores(NamedTuple):
    pages: Array  # [pages, WIDTH]
    fields: Array  # [pages, fields, _FIELD_SIZE]
    states: Array  # [rows, _ROW_SIZE]
    log_probabilities: Array  # [pages, fields, most rows + 1]; the last is "none"


class Prediction(NamedTuple):
    rows: Array  # [pages, fields, SHORTLIST_SIZE]
    log_probabilities: Array  # [pages, fields, SHORTLIST_SIZE + 1]
    detail_logits: Array  # [pages]


class StructorNetwork:
    def __init__(self, weights: Weights, vectors: WordVectors) -> None:
        self.weights, self.backend = weights, weights.backend
        self.encoder, self.fusion = PageEncoder(weights, vectors), RegexFusion(weights)

    def score_rows(self, batch: Batch) -> RowScores:
        """A softmax over each field's rows and "none"."""
        weights, ops = self.weights, self.backend
        tokens, pages = self.encoder.encode(batch)
        fields = self.embed_fields(batch)
        spans = ops.lookup(self._embed_spans(batch, tokens), batch.row_spans)
        flat = fields.reshape(-1, _FIELD_SIZE)
        scale, shift = (
            ops.lookup(
                weights.project(name, _ROW_SIZE, flat, gain=0.5), batch.row_fields
            )
            for name in ("row.scale", "row.shift")
        )
        matches = weights.project("row.features", _ROW_SIZE, batch.row_features)
        states = ops.relu(spans * (1 + scale) + shift + matches)
        states = states + weights.activate("row.hidden", _ROW_SIZE, states)
        scores = weights.project("row.score", 1, states, gain=0.3).reshape(-1)
        context = weights.activate(
            "none.hidden", _FIELD_SIZE, fields, _expand(pages, fields)
        )
        logits = ops.concatenate(
            [
                scores[batch.field_rows] + batch.row_mask,
                weights.project("none.score", 1, context) + 3,
            ]
        )
        return RowScores(pages, fields, states, ops.log_softmax(logits))

    def embed_fields(self, batch: Batch) -> Array:
        """[pages, fields, _FIELD_SIZE], from names, descriptions and examples."""
        vectors = self.backend.dropout(VECTOR_SCALE * batch.field_vectors, 0.2)
        meanings = self.weights.project("field.meaning", 32, vectors)
        return self.weights.activate(
            "field", _FIELD_SIZE, meanings, batch.field_features
        )

    def rerank(
        self, batch: Batch, scores: RowScores, priority: Array = 0
    ) -> Prediction:
        """Each field's likeliest rows again, now in sight of each other's scores.

        Training raises a row's `priority` to put it on the shortlist.
        """
        weights, ops = self.weights, self.backend
        first, first_none = (
            scores.log_probabilities[..., :-1],
            scores.log_probabilities[..., -1:],
        )
        rows, first = ops.select_top(
            ops.detach(first) + priority, SHORTLIST_SIZE, batch.field_rows, first
        )
        states = ops.dropout(ops.lookup(scores.states, rows), 0.1)
        shares, fixed = ops.exp(ops.detach(first)), ops.detach(first).clip(min=-10) / 5
        messages = self._exchange_messages(batch, rows, states, shares)
        states = weights.activate(
            "rerank", _HEAD_SIZE, states, messages, shares[..., None], fixed[..., None]
        )
        fields = weights.activate(
            "rerank.field",
            _HEAD_SIZE,
            (shares[..., None] * states).sum(-2),
            scores.fields,
            _expand(scores.pages, scores.fields),
            ops.maximum(shares),
            ops.exp(ops.detach(first_none)),
        )
        logits = ops.concatenate(
            [
                first + weights.project("rerank.score", 1, states, gain=0.1)[..., 0],
                first_none + weights.project("rerank.none", 1, fields, gain=0.1),
            ]
        )
        hits = ops.concatenate(
            [batch.row_pattern_hits[rows], 0 * ops.detach(first_none)]
        )
        fused = self.fusion.fuse(logits, hits, batch.field_mask)
        return Prediction(
            rows,
            ops.log_softmax(fused),
            self._classify_pages(batch, scores.pages, fields),
        )

    def score_candidates(self, scores: RowScores, candidates: CandidateBatch) -> Array:
        """[candidates]: logits, for a softmax over the candidates of one row."""
        weights, ops = self.weights, self.backend
        words = self.encoder.embed_text(candidates.words).reshape(
            len(candidates.rows), -1
        )
        hidden = weights.activate(
            "cut.input",
            _HEAD_SIZE,
            ops.lookup(scores.states, candidates.rows),
            weights.project("cut.words", 24, ops.dropout(words, 0.2)),
            candidates.features,
        )
        hidden = weights.activate("cut.hidden", _HEAD_SIZE, ops.dropout(hidden, 0.1))
        return weights.project("cut.score", 1, hidden).reshape(-1)

    def score_lines(self, scores: RowScores, texts: TextBatch) -> Array:
        """[lines]: the logit that each line is a part of its long-text field."""
        weights, ops = self.weights, self.backend
        rows = ops.dropout(ops.lookup(scores.states, texts.rows), 0.1)
        states = weights.project("text.input", _LINE_SIZE, rows, texts.features)
        relations = texts.neighbours, texts.groups, texts.group_means
        for layer in range(_TEXT_LAYER_COUNT):
            states = mix_states(weights, f"text{layer}", states, *relations)
        return weights.project("text.score", 1, ops.layer_norm(states)).reshape(-1)

    def _embed_spans(self, batch: Batch, tokens: Array) -> Array:
        """[spans, _ROW_SIZE]"""
        weights, ops = self.weights, self.backend
        mean = ops.pool(
            batch.span_members, weights.project("span.mean", _ROW_SIZE, tokens)
        )
        neighbours = [
            ops.lookup(weights.project(f"span.neighbour{n}", 24, tokens), rows)
            for n, rows in enumerate(batch.span_neighbours)
        ]
        return 0.5 * (
            mean + weights.project("span", _ROW_SIZE, batch.span_features, *neighbours)
        )

    def _exchange_messages(
        self, batch: Batch, rows: Array, states: Array, shares: Array
    ) -> Array:
        """For each relation between rows, the related rows' states by probability."""
        ops, page_count = self.backend, len(rows)

        def pair_up(values: Array) -> tuple[Array, Array]:
            flat = values.reshape(page_count, -1)
            return flat[:, :, None], flat[:, None, :]

        own_key, other_key = pair_up(batch.row_keys[rows])
        own_amount, other_amount = pair_up(batch.row_amounts[rows])
        own_position, other_position = pair_up(batch.row_positions[rows])
        own_field, other_field = pair_up(batch.row_fields[rows])
        _, is_subject = pair_up(batch.is_subject[..., None] + 0 * shares)
        _, weight = pair_up(shares)
        same = ops.to_float(own_field == other_field) * weight
        other, subject = weight - same, is_subject * weight
        is_equal, is_before = own_key == other_key, other_position < own_position
        is_lower, is_higher = other_amount < own_amount, other_amount > own_amount
        distance = abs(own_position - other_position)
        near, far = (
            1 / (1 + (distance / d) ** 2) for d in (_NEAR_DISTANCE, _FAR_DISTANCE)
        )
        relations = [
            *(same * r for r in (1, is_equal, is_before, near, is_lower, is_higher)),
            *(other * r for r in (is_equal, near, far)),
            *(other * far * r for r in (is_lower, is_higher)),
            *(subject * r for r in (is_before, near, far)),
        ]
        sent = self.weights.project("rerank.message", _MESSAGE_SIZE, states)
        sent = ops.concatenate([sent, 1 + 0 * shares[..., None]])
        sent = sent.reshape(page_count, -1, _MESSAGE_SIZE + 1)
        return ops.concatenate([r @ sent for r in relations]).reshape(*rows.shape, -1)

    def _classify_pages(self, batch: Batch, pages: Array, fields: Array) -> Array:
        """[pages]: the logit that a page is a detail page of its vertical."""
        weights, mask = self.weights, batch.field_mask[..., None]
        summaries = self.backend.concatenate(
            [
                (fields * mask).sum(1) / mask.sum(1),
                (fields * batch.is_subject[..., None]).sum(1),
                pages,
            ]
        )
        hidden = weights.activate(
            "page.hidden",
            _HEAD_SIZE,
            self.backend.dropout(summaries, 0.2),
            batch.page_features,
        )
        return weights.project("page.score", 1, hidden).reshape(-1)


def _expand(by_page: Array, by_field: Array) -> Array:
    """[pages, width] as [pages, fields, width]."""
    return by_page[:, None] + 0 * by_field[..., :1]
