"""Static multilingual word vectors, distilled once from a pretrained encoder.

python -m pretraining.distill CORPUS -o models/word_vectors.safetensors
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.numpy import save
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer

from pretraining.corpus import read_sites
from scrapy_structor.dom.tree import Tree
from scrapy_structor.dom.words import WORD_PATTERN, get_name_text, split_words
from scrapy_structor.model.arrays import Floats
from scrapy_structor.model.word_vectors import VECTOR_SIZE

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_VOCABULARY_SIZE = 64_000
_MIN_SITE_COUNT = 4
_MAX_WORD_LENGTH = 24
_BATCH_SIZE = 512
_FITTED_WORD_COUNT = 20_000


def count_corpus_words(corpus: Path) -> Counter[str]:
    """The number of sites on which each lower-case spelling occurs."""
    counts: Counter[str] = Counter()
    for site in tqdm(read_sites(corpus, 1), "sites", mininterval=10):
        tree = Tree(site.pages[0].page.html)
        names = set(map(get_name_text, tree.elements))
        text = " ".join(node.text[:120] for node in tree.nodes)
        counts.update(
            {*WORD_PATTERN.findall(text.lower()), *split_words(" ".join(names))}
        )
    return counts


def list_encoder_words() -> list[str]:
    """The encoder's word-initial pieces, the most frequent first."""
    path = Path(hf_hub_download(ENCODER, "tokenizer.json"))
    pieces = json.loads(path.read_bytes())["model"]["vocab"]
    return [
        piece.removeprefix("▁").lower()
        for piece, _ in sorted(pieces, key=lambda entry: -entry[1])
        if (piece.startswith("▁") and len(piece) > 3) or piece[0] >= "\u3040"
    ]


def select_vocabulary(spellings: Iterable[str]) -> dict[str, str]:
    """By normalised word, its first spelling, which keeps accents for the encoder."""
    vocabulary: dict[str, str] = {}
    for spelling in spellings:
        words = split_words(spelling)
        if len(words) == 1 and words[0].isalpha() and len(spelling) <= _MAX_WORD_LENGTH:
            vocabulary.setdefault(words[0], spelling)
        if len(vocabulary) == _VOCABULARY_SIZE:
            break
    return vocabulary


@torch.inference_mode()
def encode_words(spellings: list[str]) -> Floats:
    """[words, encoder width]: the mean of the encoder's states for each word alone."""
    tokenizer = AutoTokenizer.from_pretrained(ENCODER)
    encoder = AutoModel.from_pretrained(ENCODER).eval()
    order = np.argsort(list(map(len, tokenizer(spellings)["input_ids"])), stable=True)
    vectors = np.zeros((len(spellings), encoder.config.hidden_size), np.float32)
    for start in tqdm(range(0, len(order), _BATCH_SIZE), "batches", mininterval=10):
        rows = order[start : start + _BATCH_SIZE]
        texts = [spellings[row] for row in rows]
        inputs = tokenizer(texts, padding=True, return_tensors="pt")
        mask = inputs["attention_mask"][..., None]
        states = encoder(**inputs).last_hidden_state
        vectors[rows] = ((states * mask).sum(1) / mask.sum(1)).numpy()
    return vectors


def reduce_dimensions(vectors: Floats) -> Floats:
    """PCA with partial whitening, so that no few components decide every cosine."""
    centred = vectors - vectors[:_FITTED_WORD_COUNT].mean(0)
    _, scales, axes = np.linalg.svd(centred[:_FITTED_WORD_COUNT], full_matrices=False)
    reduced = centred @ axes[:VECTOR_SIZE].T / np.sqrt(scales[:VECTOR_SIZE])
    return np.asarray(reduced / np.linalg.norm(reduced, axis=1, keepdims=True))


def main() -> None:
    parser = argparse.ArgumentParser("python -m pretraining.distill")
    parser.add_argument("corpus", type=Path, help="unpacked")
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()
    counts = count_corpus_words(options.corpus)
    frequent = sorted(
        (word for word, count in counts.items() if count >= _MIN_SITE_COUNT),
        key=lambda word: (-counts[word], word),
    )
    vocabulary = select_vocabulary([*frequent, *list_encoder_words()])
    vectors = reduce_dimensions(encode_words(list(vocabulary.values())))
    quantized = np.round(127 * vectors / np.abs(vectors).max(1, keepdims=True))
    words = np.frombuffer("\n".join(vocabulary).encode(), np.uint8)
    options.output.write_bytes(
        save({"vectors": quantized.astype(np.int8), "words": words})
    )


if __name__ == "__main__":
    main()
