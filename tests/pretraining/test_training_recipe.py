"""The recipe, end to end: from a corpus directory to a model that extracts."""

import json
import tarfile
from dataclasses import asdict

import pytest
import torch
from safetensors.torch import load_file

from pretraining.fitting import Schedule, fit_weights
from pretraining.generated import Values, generate_site
from pretraining.recipe import (
    VECTORS_PATH,
    build_examples,
    exclude_fold,
    open_corpus,
    train_model,
)
from scrapy_structor import Extractor
from scrapy_structor.errors import SettingError
from scrapy_structor.model.files import WEIGHTS_FILE
from scrapy_structor.model.word_vectors import load_word_vectors
from scrapy_structor.storage.checkpoint import MODEL_FILES, Checkpoint

TREES = ["Amber", "Birch", "Cedar", "Damson", "Elder", "Fir", "Hazel", "Larch"]
VALUES = Values(
    {
        "book": [
            {
                "title": [f"The {first} of {second} Hill"],
                "author": [f"{second} {first}son"],
                "publisher": [f"{second} Press"],
            }
            for first in TREES
            for second in TREES
        ]
    }
)


def write_pages(directory, index, pages):
    directory.mkdir(parents=True)
    rows = [asdict(page) | {"file": f"{n}.html"} for n, page in enumerate(pages)]
    for row in rows:
        (directory / row["file"]).write_text(row.pop("html"), encoding="utf-8")
    (directory / index).write_text("".join(json.dumps(row) + "\n" for row in rows))


def write_corpus(corpus, sites):
    for seed in range(sites):
        site, directory = (
            generate_site("book", seed, VALUES, 3),
            corpus / f"book/s{seed}",
        )
        write_pages(directory, "labels.jsonl", site.details)
        write_pages(directory / "other", "urls.jsonl", site.others)
        (directory / "FOLD").write_text(f"{seed % 3}\n")
    return corpus


@pytest.fixture(scope="module", autouse=True)
def one_torch_thread():
    """The other test process has the other core."""
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(thread_count)


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    corpus = write_corpus(tmp_path_factory.mktemp("corpus"), 6)
    return build_examples(corpus, generated_count=0)


@pytest.fixture(scope="module")
def model(tmp_path_factory, examples):
    directory = tmp_path_factory.mktemp("training") / "model"
    train_model(
        examples,
        directory,
        Schedule(120, batch_size=3, learning_rate=0.01),
        held_out_directory=directory.with_name("held-out"),
    )
    return directory


def test_a_stopped_run_resumes_to_the_same_weights(examples, tmp_path):
    vectors, schedule = load_word_vectors(VECTORS_PATH), Schedule(4, 2)
    *_, expected = fit_weights(examples, vectors, schedule, tmp_path / "whole")
    next(fit_weights(examples, vectors, schedule, tmp_path / "stopped"))
    checkpoints = list(fit_weights(examples, vectors, schedule, tmp_path / "stopped"))
    assert len(checkpoints) == 3
    torch.testing.assert_close(checkpoints[-1].arrays, expected.arrays)


def test_a_fold_is_left_out_whole(examples):
    assert {example.fold for example in exclude_fold(examples, 1)} == {0, 2}


def test_training_writes_a_whole_model_directory(model):
    assert sorted(entry.name for entry in model.iterdir()) == sorted(MODEL_FILES)
    assert Checkpoint.find(model).config.fingerprint


def test_held_out_model_is_the_second_network_before_its_last_steps(model):
    held_out = load_file(model.with_name("held-out") / WEIGHTS_FILE)["0/input.weight"]
    first, second = (load_file(model / WEIGHTS_FILE)[f"{n}/input.weight"] for n in "01")
    assert 0 < (held_out - second).norm() < (held_out - first).norm()


def test_training_moves_every_part_that_starts_at_zero(model):
    weights = load_file(model / WEIGHTS_FILE)
    # A book has no long text to train that head on.
    assert [n for n, w in weights.items() if not (w.any() or "/text" in n)] == []
    assert {name.partition("/")[0] for name in weights} == {"0", "1"}
    assert all(value.isfinite().all() for value in weights.values())


def test_the_trained_model_extracts_from_sites_that_it_has_not_seen(model):
    pages = [
        page
        for seed in (100, 101, 102)
        for page in generate_site("book", seed, VALUES, 6).details
    ]
    with Extractor("book", model=model, allow=".") as extractor:
        items = list(extractor.extract((page.url, page.html) for page in pages))
    titles = {page.url: page.fields["title"] for page in pages}
    assert sorted(item.url for item in items) == sorted(titles)
    assert sum(item.title in titles[item.url] for item in items) >= len(pages) * 2 / 3


def test_a_packed_corpus_reads_as_the_unpacked_one(tmp_path):
    corpus = write_corpus(tmp_path / "corpus", 1)
    with tarfile.open(tmp_path / "books.tar.xz", "w:xz") as archive:
        archive.add(corpus / "book", "book")
    with open_corpus(tmp_path) as packed:
        pages = [path.read_bytes() for path in sorted(packed.rglob("*.html"))]
    assert pages == [path.read_bytes() for path in sorted(corpus.rglob("*.html"))] != []


def test_a_directory_without_labels_is_not_a_corpus(tmp_path):
    with pytest.raises(SettingError, match="not a corpus"), open_corpus(tmp_path):
        pass
