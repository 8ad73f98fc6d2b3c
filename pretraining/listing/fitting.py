"""Training the heads of the listing model."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch.nn import functional

from pretraining.listing.examples import UNLABELLED, Example
from scrapy_structor.model.bags import Bags
from scrapy_structor.model.listing.candidates import NEXT_PAGE
from scrapy_structor.model.listing.cards import CARD, PAGE
from scrapy_structor.model.listing.network import Inputs, compute_logits
from scrapy_structor.model.torch_backend import TorchBackend
from scrapy_structor.model.weights import Weights
from scrapy_structor.model.word_vectors import WordVectors

STEP_COUNTS = {
    PAGE: 220,
    CARD: 200,
    "url": 150,
    "name": 350,
    "price": 500,
    "image_url": 200,
    NEXT_PAGE: 220,
}
# A batch has one page of the source for each entry.
_NEGATIVE_SOURCES = ["product"] * 3 + ["index", "other", "detail", "generated negative"]
_SOURCES = {
    PAGE: ["labelled"] * 2 + ["generated"] * 4 + _NEGATIVE_SOURCES,
    CARD: ["labelled"] * 3 + ["generated"] * 5,
}
_FIELD_SOURCES = ["labelled"] * 2 + ["weak"] * 2 + ["generated"] * 5
_MEMBER_COUNT = 3
_LEARNING_RATE = 0.005
_WEIGHT_DECAY = 0.1
_BAG_DROPOUT_RATE = 0.15
_CARD_BAG_DROPOUT_RATE = 0.6  # their words tell sites apart, and are memorized
_FEATURE_DROPOUT_RATE = 0.05
_NEGATIVE_PAGE_WEIGHT = 0.22


def train_model(
    examples: Sequence[Example], vectors: WordVectors, seed: int
) -> list[Weights]:
    """Returns the members of an ensemble."""
    members = []
    for member_seed in range(seed * _MEMBER_COUNT, (seed + 1) * _MEMBER_COUNT):
        members.append(weights := Weights(TorchBackend(), seed=member_seed))
        for head, step_count in STEP_COUNTS.items():
            train_head(weights, head, examples, vectors, member_seed, step_count)
    return members


def train_head(
    weights: Weights,
    head: str,
    examples: Sequence[Example],
    vectors: WordVectors,
    seed: int,
    step_count: int,
) -> None:
    """Adds the head's parameters to `weights`, which must have a `TorchBackend`."""
    assert isinstance(weights.backend, TorchBackend)
    weights.backend.is_training = True
    torch.manual_seed(seed)
    rng = random.Random(seed)
    by_source = defaultdict(list)
    for example in examples:
        if example.head == (CARD if head == PAGE else head):
            by_source[example.source].append(example)
    sources = [s for s in _SOURCES.get(head, _FIELD_SOURCES) if s in by_source]
    compute_logits(weights, head, by_source[sources[0]][0].inputs, vectors)
    parameters = [
        array.requires_grad_()
        for name, array in weights.arrays.items()
        if name.startswith(f"{head}.")
    ]
    optimizer = torch.optim.AdamW(parameters, weight_decay=_WEIGHT_DECAY, fused=True)
    for step in range(step_count):
        share = min((step + 1) / 20, 1 - step / step_count)
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * share
        batch = [rng.choice(by_source[source]) for source in sources]
        inputs = concatenate_inputs([augment_inputs(example, rng) for example in batch])
        logits = compute_logits(weights, head, inputs, vectors)
        loss = (
            compute_card_loss(logits, batch)
            if head in (PAGE, CARD)
            else compute_choice_loss(logits, batch, inputs)
        )
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(parameters, 1)
        optimizer.step()


def augment_inputs(example: Example, rng: random.Random) -> Inputs:
    """Drops whole bags of words, and features that gave a label or that pages lack."""
    inputs, dropped = example.inputs, []
    if rng.random() < (0.8 if example.source == "weak" else 0.2):
        dropped += ["match_", "alt_"]
    if rng.random() < 0.3:
        dropped += ["page_has_", "page_is_"]
    is_kept = [
        rng.random() >= _FEATURE_DROPOUT_RATE and not name.startswith(tuple(dropped))
        for name in inputs.feature_names
    ]
    context_count = inputs.contexts.max() + 1
    bag_count = len(inputs.words.sizes) // context_count
    rate = _CARD_BAG_DROPOUT_RATE if example.head == CARD else _BAG_DROPOUT_RATE
    keeps_bag = np.tile([rng.random() > rate for _ in range(bag_count)], context_count)
    sizes = inputs.words.sizes
    words = Bags(inputs.words.indices[keeps_bag.repeat(sizes)], sizes * keeps_bag)
    return replace(inputs, features=inputs.features * np.array(is_kept), words=words)


def concatenate_inputs(parts: Sequence[Inputs]) -> Inputs:
    def concatenate_ids(arrays: list[np.ndarray]) -> np.ndarray:
        offset, shifted = 0, []
        for ids in arrays:
            shifted.append(ids + offset)
            offset += ids.max(-1, keepdims=True) + 1
        return np.concatenate(shifted, -1)

    return Inputs(
        parts[0].feature_names,
        np.concatenate([part.features for part in parts]),
        Bags.concatenate([part.words for part in parts]),
        concatenate_ids([part.contexts for part in parts]),
        concatenate_ids([part.groupings for part in parts]),
    )


def compute_card_loss(logits: torch.Tensor, batch: Sequence[Example]) -> torch.Tensor:
    """Binary cross-entropy. On a page with no listing, only the top cards count."""
    losses = []
    pages = torch.split(logits, [len(example.labels) for example in batch])
    for page_logits, example in zip(pages, batch, strict=True):
        labels = torch.as_tensor(example.labels)
        positive, negative = page_logits[labels == 1], page_logits[labels == 0]
        if len(positive):
            losses.append(functional.softplus(-positive).mean())
            losses.append(functional.softplus(negative).sum() / max(len(positive), 8))
        elif len(negative):
            hardest = negative.topk(min(len(negative), 4)).values
            losses.append(_NEGATIVE_PAGE_WEIGHT * functional.softplus(hardest).mean())
    return torch.stack(losses).sum() / len(batch)


def compute_choice_loss(
    logits: torch.Tensor, batch: Sequence[Example], inputs: Inputs
) -> torch.Tensor:
    """The negative log of the correct candidates' total probability, or of "none"."""
    labels = torch.as_tensor(np.concatenate([example.labels for example in batch]))
    cards = torch.as_tensor(inputs.groupings[1])

    def sum_by_card(values: torch.Tensor) -> torch.Tensor:
        return torch.zeros(int(cards.max()) + 1).index_add(0, cards, values.float())

    odds = logits.clamp(-30, 30).exp()
    correct = sum_by_card(odds * (labels == 1)) + (sum_by_card(labels == 1) == 0)
    losses = sum_by_card(odds).log1p() - correct.log()
    return losses[sum_by_card(labels == UNLABELLED) == 0].mean()
