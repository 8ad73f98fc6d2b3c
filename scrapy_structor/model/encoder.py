"""Section 3.1: one state for each node of a page, from its text, XPath and peers."""

from collections.abc import Sequence

from scrapy_structor.model.backend import Array, SparseMatrix
from scrapy_structor.model.batch import Batch
from scrapy_structor.model.weights import Weights
from scrapy_structor.model.word_vectors import WordVectors
from scrapy_structor.model.xpath_features import TAGS

WIDTH = 96
VECTOR_SCALE = 6  # brings a unit vector's components to the size of the features
_LAYER_COUNT = 3
_HIDDEN_SIZE = 128
_MESSAGE_SIZE = 32
_STEP_SIZE = 40
# The words that most sites have also get a trained embedding.
_TRAINED_WORD_COUNT, _TRAINED_WORD_SIZE = 6000, 24


class PageEncoder:
    def __init__(self, weights: Weights, vectors: WordVectors) -> None:
        self._weights, self._ops = weights, weights.backend
        self._word_vectors = self._ops.array(vectors.table)

    def encode(self, batch: Batch) -> tuple[Array, Array]:
        """States [tokens, WIDTH], and their summaries [pages, WIDTH]."""
        weights, ops = self._weights, self._ops
        text, xpath = self.embed_text(batch.token_words), self.embed_xpaths(batch)
        peers = self.attend_to_peers(batch, text, xpath)
        inputs = ops.concatenate([text, xpath, peers])
        states = weights.project(
            "input", WIDTH, ops.dropout(inputs, 0.1), batch.token_features
        )
        relations = batch.token_neighbours, batch.token_groups, batch.group_means
        for layer in range(_LAYER_COUNT):
            states = mix_states(weights, f"layer{layer}", states, *relations)
        states = ops.layer_norm(states)
        salience = ops.exp(weights.project("salience", 1, states).clip(-8, 8))
        page_mean = batch.group_means[-1]
        return states, ops.pool(page_mean, salience * states) / ops.pool(
            page_mean, salience
        )

    def embed_text(self, words: SparseMatrix) -> Array:
        """[texts, VECTOR_SIZE + _TRAINED_WORD_SIZE]"""
        ops, ids = self._ops, words.indices
        table = self._weights.get("words", _TRAINED_WORD_COUNT, _TRAINED_WORD_SIZE)
        frequent = words._replace(indices=ids * (ids < _TRAINED_WORD_COUNT))
        return ops.concatenate(
            [
                VECTOR_SCALE * ops.pool(words, self._word_vectors),
                4 * ops.pool(frequent, table),
            ]
        )

    def embed_xpaths(self, batch: Batch) -> Array:
        """Section 3.1.2: [tokens, 4 * _STEP_SIZE], from each step's tag and names."""
        weights, ops = self._weights, self._ops
        tags = weights.get("tags", len(TAGS), _STEP_SIZE, deviation=0.5)
        names = weights.project("step", _STEP_SIZE, self.embed_text(batch.step_words))
        steps = ops.relu(ops.lookup(tags, batch.step_tags) + names)
        return ops.concatenate(
            [ops.lookup(steps, level) for level in batch.token_steps]
            + [ops.pool(ancestors, steps) for ancestors in batch.token_ancestors]
        )

    def attend_to_peers(self, batch: Batch, text: Array, xpath: Array) -> Array:
        """Section 3.1.3: [tokens, _MESSAGE_SIZE], zero for a node without peers.

        A peer takes its node's position: it is embedded beside that node's text and
        XPath. The visible matrix then shows it to that node alone.
        """
        ops, owners = self._ops, batch.peer_owners
        peer_text, own_text = (
            self.embed_text(batch.peer_words),
            ops.lookup(text, owners),
        )
        peers = self._weights.activate(
            "peer",
            _MESSAGE_SIZE,
            peer_text,
            peer_text * own_text,
            ops.lookup(xpath, owners),
        )
        return ops.pool(batch.visible_matrix, peers)


def mix_states(
    weights: Weights,
    name: str,
    states: Array,
    neighbours: Array,
    groups: Array,
    group_means: Sequence[SparseMatrix],
) -> Array:
    """A residual layer in which each entry hears from its neighbours and its groups.

    `states` is [entries, width]. `neighbours` and `groups` are [relations, entries].
    """
    ops = weights.backend
    normalized = ops.layer_norm(states)

    def send(relation: str) -> Array:
        return weights.project(f"{name}.{relation}", _MESSAGE_SIZE, normalized)

    messages = [
        ops.lookup(send(f"neighbour{n}"), rows) for n, rows in enumerate(neighbours)
    ]
    for n, (numbers, means) in enumerate(zip(groups, group_means, strict=True)):
        pooled = ops.pool(means, ops.relu(send(f"group{n}")))
        messages.append(ops.lookup(pooled, numbers))
    hidden = weights.activate(f"{name}.hidden", _HIDDEN_SIZE, normalized, *messages)
    return states + weights.project(f"{name}.output", states.shape[1], hidden, gain=0.5)
