"""The whole model: pages in, each field's likely values out."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scrapy_structor.dom.candidates import Candidate, list_candidates
from scrapy_structor.dom.document import Document
from scrapy_structor.dom.page import Page
from scrapy_structor.dom.peers import Peers
from scrapy_structor.errors import ModelError, StructorError
from scrapy_structor.model.arrays import Flags
from scrapy_structor.model.batch import collate, collate_candidates, collate_texts
from scrapy_structor.model.blas import limit_blas_threads
from scrapy_structor.model.candidate_features import build_candidate_inputs
from scrapy_structor.model.device import create_backend
from scrapy_structor.model.field_features import FieldFeatures
from scrapy_structor.model.files import RESTORE_HINT, VECTORS_FILE, WEIGHTS_FILE
from scrapy_structor.model.network import RowScores, StructorNetwork
from scrapy_structor.model.page_features import PageFeatures
from scrapy_structor.model.prediction import FieldPredictions, build_extracted_value
from scrapy_structor.model.text_decoding import decode_text
from scrapy_structor.model.weights import WeightsError, load_ensemble
from scrapy_structor.model.word_vectors import load_word_vectors
from scrapy_structor.schema.item_schema import ItemSchema

_MIN_ROW_PROBABILITY = 0.002
_MIN_VALUE_PROBABILITY = 0.015
_MAX_CANDIDATES_PER_FIELD, _MAX_CANDIDATES_PER_VALUE = 6, 3
_SAMPLE = Page("", "<h1>Amber</h1><p>Birch Press, 3 March 2014, $5.00</p>")

type _Scored = list[tuple[float, Candidate]]


@dataclass
class PagePrediction:
    detail_probability: float
    candidates: FieldPredictions  # given that it is a detail page


class PreparedPage(NamedTuple):
    document: Document
    vertical: ItemSchema
    features: FieldFeatures | None  # None if no span could hold any field


class Predictor:
    def __init__(
        self, directory: Path, calibration: tuple[float, float], device: str | None
    ) -> None:
        self._directory, self._calibration = directory, calibration
        backend = create_backend(device)
        try:
            self.vectors = load_word_vectors(self._directory / VECTORS_FILE)
            members = load_ensemble(self._directory / WEIGHTS_FILE, backend)
        except StructorError:
            raise
        except Exception as error:  # each file's library has errors of its own
            raise self._describe_damage(error) from error
        self.backend = backend
        # Seeds err on different pages, and features cost more than a network does.
        self.networks = [StructorNetwork(weights, self.vectors) for weights in members]
        self._tokens_per_batch = backend.tokens_per_batch
        # Several verticals of one page are prepared in turn, and share these.
        self._get_page_features = lru_cache(maxsize=1)(PageFeatures)

    def preload(self, vertical: ItemSchema) -> None:
        """Does now what the vertical's first page would wait for."""
        document = Document(_SAMPLE)
        list(self.predict_pages([self.prepare(document, Peers(document), vertical)]))

    @limit_blas_threads()
    def prepare(
        self, document: Document, peers: Peers, vertical: ItemSchema
    ) -> PreparedPage:
        """Computes one page's features. An error here is that page's alone."""
        if not document.spans:
            return PreparedPage(document, vertical, None)
        page = self._get_page_features(document, peers, self.vectors)
        features = FieldFeatures(page, vertical)
        has_rows = features.inputs.row_counts.any()
        return PreparedPage(document, vertical, features if has_rows else None)

    def predict_pages(
        self, pages: Iterable[PreparedPage]
    ) -> Iterator[tuple[PreparedPage, PagePrediction]]:
        """In batches of bounded size, across sites and verticals."""
        pending: list[PreparedPage] = []
        token_count = 0
        for page in pages:
            if page.features is None:
                empty: FieldPredictions = {
                    field.name: [] for field in page.vertical.fields
                }
                yield page, PagePrediction(0, empty)
                continue
            pending.append(page)
            token_count += len(page.features.page.tokens)
            if token_count >= self._tokens_per_batch:
                yield from self._predict_batch(pending)
                pending, token_count = [], 0
        yield from self._predict_batch(pending)

    def _predict_batch(
        self, pages: list[PreparedPage]
    ) -> list[tuple[PreparedPage, PagePrediction]]:
        """A batch that does not fit the device is halved, and so are later ones."""
        if not pages:
            return []
        try:
            with self._translate_device_errors(len(pages) == 1), limit_blas_threads():
                predictions = self._run_networks(
                    [p.features for p in pages if p.features]
                )
        except self.backend.out_of_memory:
            self._tokens_per_batch //= 2
            middle = len(pages) // 2
            return self._predict_batch(pages[:middle]) + self._predict_batch(
                pages[middle:]
            )
        return list(zip(pages, predictions, strict=True))

    def _run_networks(self, pages: list[FieldFeatures]) -> list[PagePrediction]:
        """The mean of the networks' probabilities."""
        ops = self.backend
        batch = collate([page.inputs for page in pages]).to_device(ops)
        scores = [network.score_rows(batch) for network in self.networks]
        row_probabilities = np.zeros((len(scores), len(batch.row_spans)))
        detail_probabilities = np.zeros(len(pages))
        for network, own, by_row in zip(
            self.networks, scores, row_probabilities, strict=True
        ):
            rows, log_probabilities, logits = map(ops.numpy, network.rerank(batch, own))
            np.add.at(by_row, rows, np.exp(log_probabilities[..., :-1]))
            detail_probabilities += _sigmoid(logits) / len(scores)
        scored = self._score_candidates(pages, scores, row_probabilities)
        self._score_texts(pages, scores, scored)
        return [
            PagePrediction(probability, self._decode(page, by_field))
            for page, probability, by_field in zip(
                pages, detail_probabilities.tolist(), scored, strict=True
            )
        ]

    def _score_candidates(
        self,
        pages: list[FieldFeatures],
        scores: list[RowScores],
        row_probabilities: NDArray[np.float64],
    ) -> list[dict[int, _Scored]]:
        """By page and field: each candidate with P(row) * P(transform | row).

        `row_probabilities` is [networks, rows of the batch].
        """
        bounds = np.cumsum(
            [0, *(len(page.inputs.row_spans) for page in pages)]
        ).tolist()
        is_likely = row_probabilities.mean(0) >= _MIN_ROW_PROBABILITY
        found = {
            number: by_row
            for number, (start, end) in enumerate(pairwise(bounds))
            if (by_row := _list_candidates(pages[number], is_likely[start:end]))
        }
        scored: list[dict[int, _Scored]] = [defaultdict(list) for _ in pages]
        if not found:
            return scored
        inputs = [
            build_candidate_inputs(pages[n], by_row) for n, by_row in found.items()
        ]
        batch = collate_candidates(inputs, [bounds[number] for number in found])
        on_device, joint = batch.to_device(self.backend), np.zeros(len(batch.rows))
        for network, own, by_row_index in zip(
            self.networks, scores, row_probabilities, strict=True
        ):
            logits = self.backend.numpy(network.score_candidates(own, on_device))
            odds = np.exp(logits.clip(-25, 25))
            shares = odds / np.bincount(batch.rows, odds)[batch.rows]
            joint += by_row_index[batch.rows] * shares / len(scores)
        probabilities = iter(joint.tolist())
        for number, by_row in found.items():
            for row, candidates in by_row.items():
                scored[number][int(pages[number].row_columns[row])] += [
                    (next(probabilities), candidate) for candidate in candidates
                ]
        return scored

    def _score_texts(
        self,
        pages: list[FieldFeatures],
        scores: list[RowScores],
        scored: list[dict[int, _Scored]],
    ) -> None:
        """Add the long-text fields to `scored`."""
        if not (batch := collate_texts([page.inputs for page in pages])):
            return
        batch = batch.to_device(self.backend)
        logits = [
            self.backend.numpy(network.score_lines(own, batch))
            for network, own in zip(self.networks, scores, strict=True)
        ]
        probabilities = _sigmoid(np.array(logits, float)).mean(0)
        for page, by_field in zip(pages, scored, strict=True):
            for text in page.inputs.texts:
                own, probabilities = np.split(probabilities, [len(text.lengths)])
                by_field[text.column] = decode_text(page, text, own)

    def _decode(
        self, page: FieldFeatures, scored: dict[int, _Scored]
    ) -> FieldPredictions:
        fields, tree = page.vertical.fields, page.page.document.tree
        values = {
            column: _sum_by_value(scored[column]) for column in range(len(fields))
        }
        for lower, higher in page.vertical.ordered_columns:
            for _, lower_candidate in values[lower][:1]:
                values[higher] = [
                    pair
                    for pair in values[higher]
                    if pair[1].value.typed > lower_candidate.value.typed
                ]
        return {
            field.name: [
                build_extracted_value(
                    candidate, self._calibrate(probability), tree, field
                )
                for probability, candidate in values[column]
            ]
            for column, field in enumerate(fields)
        }

    def _calibrate(self, probability: float) -> float:
        """Platt scaling, with the slope and bias that held-out sites gave."""
        slope, bias = self._calibration
        bounded = min(probability, 1 - 1e-5)
        return 1 / (1 + math.exp(-bias - slope * math.log(bounded / (1 - bounded))))

    @contextmanager
    def _translate_device_errors(self, is_single_page: bool) -> Iterator[None]:
        backend = self.backend
        try:
            with backend.without_gradients():
                yield
        except WeightsError as error:
            raise self._describe_damage(error) from error
        except backend.out_of_memory as error:
            if not is_single_page:
                raise
            raise ModelError(
                f"The model ran out of memory on {backend.device}: {error} Free some "
                "memory there, or choose another device with STRUCTOR_DEVICE."
            ) from error
        except RuntimeError as error:
            raise ModelError(
                f"The model failed on {backend.device}: {error} "
                "STRUCTOR_DEVICE chooses another device."
            ) from error

    def _describe_damage(self, error: Exception) -> ModelError:
        return ModelError(
            f"Cannot load the model in {self._directory}: {error}. {RESTORE_HINT}"
        )


def _sigmoid(logits: NDArray[np.float64]) -> NDArray[np.float64]:
    return 1 / (1 + np.exp(-logits.clip(-30, 30)))


def _list_candidates(
    page: FieldFeatures, is_likely: Flags
) -> dict[int, list[Candidate]]:
    return {
        row: candidates
        for row in np.flatnonzero(is_likely).tolist()
        for field in [page.vertical.fields[page.row_columns[row]]]
        if not field.is_long_text
        and (
            candidates := list_candidates(page.get_span(row), field, page.page.context)
        )
    }


def _sum_by_value(scored: _Scored) -> _Scored:
    """The likeliest values, each with its total probability and its best candidates."""
    totals: defaultdict[str, float] = defaultdict(float)
    for probability, candidate in scored:
        totals[candidate.value.key] += probability
    ranked = sorted(scored, key=lambda pair: (-totals[pair[1].value.key], -pair[0]))
    counts: Counter[str] = Counter()
    kept = []
    for _, candidate in ranked:
        counts[key := candidate.value.key] += 1
        if (
            counts[key] <= _MAX_CANDIDATES_PER_VALUE
            and totals[key] >= _MIN_VALUE_PROBABILITY
        ):
            kept.append((totals[key], candidate))
    return kept[:_MAX_CANDIDATES_PER_FIELD]
