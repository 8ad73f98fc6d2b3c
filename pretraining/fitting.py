"""Gradient descent on the likelihood of the labels, with checkpoints."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pretraining.examples import Example
from pretraining.optimizer import Optimizer
from scrapy_structor.model.backend import SparseMatrix
from scrapy_structor.model.batch import (
    Batch,
    CandidateBatch,
    TextBatch,
    collate,
    collate_candidates,
    collate_texts,
)
from scrapy_structor.model.network import StructorNetwork
from scrapy_structor.model.torch_backend import TorchBackend
from scrapy_structor.model.weights import Weights
from scrapy_structor.model.word_vectors import WordVectors

logger = logging.getLogger(__name__)

_WORD_DROPOUT = 0.12
_MEANING_DROPOUT = (
    0.3  # of a user's declaration, so that unknown fields rely on matches
)
_FIRST_PASS_WEIGHT = 0.5
_COPY_WEIGHT = 0.08  # each whole copy of a value should be recognised by itself
_DETAIL_WEIGHT = 1.5
_TEXT_WEIGHT = 2.5
_LINE_LENGTH_POWER = 0.7  # F1 counts words, but a heading is more than its words
_SMOOTHING = 1e-4  # bounds the gradient of a wrong label
_WARMUP_SHARE = 0.02
_CHECKPOINT_COUNT = 20


@dataclass(frozen=True)
class Schedule:
    step_count: int = 4800
    batch_size: int = 16
    learning_rate: float = 3.5e-3
    weight_decay: float = 0.1
    seed: int = 0

    def get_learning_rate(self, step: int) -> float:
        """A linear warm-up, then a cosine decay to a twentieth."""
        progress = step / self.step_count
        decay = 0.05 + 0.475 * (1 + math.cos(math.pi * progress))
        return self.learning_rate * min(progress / _WARMUP_SHARE, decay)


class TrainingBatch(NamedTuple):
    batch: Batch
    candidates: CandidateBatch | None
    texts: TextBatch | None
    line_labels: Tensor
    line_lengths: Tensor
    credits: Tensor
    is_whole: Tensor
    is_labelled: Tensor  # [pages, fields]
    is_detail: Tensor


class Losses(NamedTuple):
    total: Tensor
    right_probabilities: Tensor  # [pages, fields]
    detail_logits: Tensor
    line_logits: Tensor


def collate_examples(examples: Sequence[Example]) -> TrainingBatch:
    batch = collate([example.inputs for example in examples])
    first_rows = np.cumsum([0, *(len(e.inputs.row_spans) for e in examples)]).tolist()
    with_candidates = [
        (e.candidates, row)
        for e, row in zip(examples, first_rows, strict=False)
        if e.candidates
    ]
    is_labelled = torch.zeros(batch.field_mask.shape)
    for row, example in zip(is_labelled, examples, strict=True):
        row[: len(example.is_labelled)] = torch.from_numpy(example.is_labelled)
    lengths = [text.lengths for e in examples for text in e.inputs.texts]
    return TrainingBatch(
        batch,
        collate_candidates(
            [c for c, _ in with_candidates], [row for _, row in with_candidates]
        )
        if with_candidates
        else None,
        collate_texts([example.inputs for example in examples]),
        torch.from_numpy(np.concatenate([e.line_labels for e in examples])),
        torch.from_numpy(np.concatenate([np.zeros(0, np.float32), *lengths])),
        torch.from_numpy(np.concatenate([example.credits for example in examples])),
        torch.from_numpy(np.concatenate([example.is_whole for example in examples])),
        is_labelled,
        torch.tensor([example.detail_target for example in examples]),
    )


def compute_losses(
    network: StructorNetwork, sample: TrainingBatch, is_forced: bool = True
) -> Losses:
    """With `is_forced`, each field's likeliest right row is put on its shortlist."""
    ops = network.backend
    batch = sample.batch.to_device(ops)
    line_labels, line_lengths, credits, is_whole, is_labelled, is_detail = (
        tensor.to(ops.device) for tensor in sample[3:]
    )
    scores = network.score_rows(batch)
    row_credits, whole_rows = torch.zeros(2, len(batch.row_spans), device=ops.device)
    if sample.candidates:
        candidates = sample.candidates.to_device(ops)
        odds = network.score_candidates(scores, candidates).clip(-25, 25).exp()
        totals = row_credits.index_add(0, candidates.rows, odds)
        right_odds = row_credits.index_add(0, candidates.rows, odds * credits)
        row_credits = right_odds / (totals + 1e-20)
        whole_rows = whole_rows.index_add(0, candidates.rows, is_whole).clip(max=1)
    text_losses, line_logits = torch.zeros_like(is_labelled), line_labels
    if sample.texts:
        texts = sample.texts.to_device(ops)
        line_logits = network.score_lines(scores, texts)
        row_credits = row_credits.index_add(0, texts.rows, line_labels)
        text_losses = _compute_text_losses(
            line_logits,
            line_labels,
            line_lengths,
            batch.row_fields[texts.rows],
            text_losses,
        )
    is_row = batch.row_mask == 0
    by_field, copies = (
        row_credits[batch.field_rows] * is_row,
        whole_rows[batch.field_rows] * is_row,
    )
    is_none = (by_field.amax(-1, keepdim=True) == 0).float()
    first = scores.log_probabilities
    joint = (first[..., :-1].exp() * by_field).detach()
    priority = 1e3 * ((joint == joint.amax(-1, keepdim=True)) & (joint > 0)) * is_forced
    prediction = network.rerank(batch, scores, priority)
    shortlisted = row_credits[prediction.rows]
    right = (
        prediction.log_probabilities.exp() * torch.cat([shortlisted, is_none], -1)
    ).sum(-1)
    first_right = (first.exp() * torch.cat([by_field, is_none], -1)).sum(-1)
    field_losses = (
        _TEXT_WEIGHT * text_losses
        - (right + _SMOOTHING).log()
        - _FIRST_PASS_WEIGHT * (first_right + _SMOOTHING**2).log()
        - _COPY_WEIGHT
        * (first[..., :-1].clip(min=-12) * copies).sum(-1)
        / copies.sum(-1).clip(min=1)
    )
    detail_losses = torch.nn.functional.binary_cross_entropy_with_logits(
        prediction.detail_logits, 0.005 + 0.99 * is_detail, reduction="sum"
    )
    total = (field_losses * is_labelled).sum() + _DETAIL_WEIGHT * detail_losses
    return Losses(
        total / len(is_detail),
        right.detach(),
        prediction.detail_logits.detach(),
        line_logits.detach(),
    )


def _compute_text_losses(
    logits: Tensor, labels: Tensor, lengths: Tensor, fields: Tensor, zeros: Tensor
) -> Tensor:
    """[pages, fields]: the lines' cross-entropy, relative to the right text's size."""
    weights = lengths.clip(max=1500) ** _LINE_LENGTH_POWER
    losses = torch.nn.functional.binary_cross_entropy_with_logits(
        logits, 0.0005 + 0.99 * labels, weights, reduction="none"
    )
    totals, sizes = (
        zeros.flatten().index_add(0, fields, values).view_as(zeros)
        for values in (losses, weights * (labels + 0.15))
    )
    return totals / (sizes + 10)


class BatchSampler:
    """Each step's batch depends only on the seed and the step, so a run can resume."""

    def __init__(self, examples: Sequence[Example], schedule: Schedule) -> None:
        self._examples, self._schedule = examples, schedule
        weights = np.array([example.weight for example in examples])
        self._shares = weights / weights.sum()

    def draw(self, step: int) -> TrainingBatch:
        random = np.random.default_rng([self._schedule.seed, step])
        indices = random.choice(
            len(self._shares), self._schedule.batch_size, p=self._shares
        )
        examples = [self._examples[index] for index in indices.tolist()]
        sample = collate_examples(examples)

        def drop_words(words: SparseMatrix) -> SparseMatrix:
            is_kept = random.random(len(words.weights), np.float32) >= _WORD_DROPOUT
            return words._replace(
                weights=words.weights * is_kept / np.float32(1 - _WORD_DROPOUT)
            )

        is_declared = np.array([example.view == "declared" for example in examples])
        is_kept = (
            random.random(sample.batch.field_mask.shape)
            >= _MEANING_DROPOUT * is_declared[:, None]
        )
        batch = replace(
            sample.batch,
            token_words=drop_words(sample.batch.token_words),
            step_words=drop_words(sample.batch.step_words),
            field_vectors=sample.batch.field_vectors * is_kept[..., None],
        )
        return sample._replace(batch=batch)


def fit_weights(
    examples: Sequence[Example],
    vectors: WordVectors,
    schedule: Schedule,
    checkpoint_path: Path,
    device: str = "cpu",
    create_network: Callable[[Weights, WordVectors], StructorNetwork] = StructorNetwork,
    initial: Weights | None = None,
) -> Iterator[Weights]:
    """Yields the averaged weights at each checkpoint. It resumes from the last."""
    backend = TorchBackend(device)
    weights = Weights(backend, initial.arrays if initial else None, schedule.seed)
    network = create_network(weights, vectors)
    # Running each head once creates its weights.
    first = [next(e for e in examples if e.candidates)]
    first += islice((example for example in examples if example.inputs.texts), 1)
    compute_losses(network, collate_examples(first))
    optimizer = Optimizer(weights.arrays, schedule.weight_decay)
    if checkpoint_path.exists():
        optimizer.load(checkpoint_path)
    averaged = Weights(TorchBackend(device), {})
    averaged.arrays = optimizer.averages
    sampler = BatchSampler(examples, schedule)
    steps_per_checkpoint = math.ceil(schedule.step_count / _CHECKPOINT_COUNT)
    backend.is_training, losses = True, []
    for step in range(optimizer.step_count + 1, schedule.step_count + 1):
        torch.manual_seed(schedule.seed * schedule.step_count + step)
        loss = compute_losses(network, sampler.draw(step)).total
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.step(schedule.get_learning_rate(step))
        losses.append(loss.detach())
        if step % steps_per_checkpoint == 0 and step < schedule.step_count:
            optimizer.save(checkpoint_path)
            logger.info("Step %d: loss %.3f", step, torch.stack(losses).mean())
            losses.clear()
            yield averaged
    yield averaged
