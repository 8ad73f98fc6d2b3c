"""The network gives the same in numpy, in torch and on a GPU."""

import pytest
import torch
from safetensors.numpy import load_file
from threadpoolctl import threadpool_info, threadpool_limits

from scrapy_structor.dom.document import Document
from scrapy_structor.dom.page import Page
from scrapy_structor.errors import ModelError, SettingError
from scrapy_structor.extraction.rule_predictor import RulePredictor
from scrapy_structor.model import predictor as predictor_module
from scrapy_structor.model.blas import limit_blas_threads
from scrapy_structor.model.device import choose_device, create_backend
from scrapy_structor.model.files import WEIGHTS_FILE
from scrapy_structor.model.numpy_backend import NumpyBackend
from scrapy_structor.model.torch_backend import TorchBackend
from scrapy_structor.model.weights import load_ensemble, save_ensemble
from scrapy_structor.storage.checkpoint import Checkpoint
from scrapy_structor.verticals import load_vertical
from tests.support.books import build_book
from tests.support.networks import get_predictor, prepare_page
from tests.support.shop_pages import (
    build_product,
    render_listing_page,
    render_product_page,
)

needs_a_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_a_gpu)]


class BatchingBackend(TorchBackend):
    """It batches pages as a GPU does, and has memory for `max_page_count` of them."""

    def __init__(self, device="cpu", max_page_count=100, error=torch.OutOfMemoryError):
        super().__init__(device)
        self.tokens_per_batch = 10_000
        self.max_page_count, self.error, self.page_counts = max_page_count, error, []

    def select_top(self, scores, count, *tables):
        self.page_counts.append(len(scores))
        if len(scores) > self.max_page_count:
            raise self.error("CUDA says no.")
        return super().select_top(scores, count, *tables)


@pytest.fixture(scope="module")
def pages():
    """Of two verticals and several sites, with and without peers."""
    sources = [
        *(render_product_page(build_product(number)) for number in range(3)),
        render_listing_page(),
    ]
    shop = [Document(Page("https://kettles.example/p", html)) for html in sources]
    books = [build_book(f"Book {n}", Publisher=f"Birch {n} Press") for n in range(2)]
    product = load_vertical("product")
    return [prepare_page(page, shop[:2], product) for page in shop] + [
        prepare_page(page) for page in books
    ]


@pytest.fixture
def create_predictor(monkeypatch):
    def create(backend):
        monkeypatch.setattr(predictor_module, "create_backend", lambda _: backend)
        return RulePredictor(Checkpoint.find())

    return create


def list_probabilities(predictor, pages):
    probabilities = {}
    for number, (_, prediction) in enumerate(predictor.predict(pages)):
        probabilities[number] = prediction.detail_probability
        for name, candidates in prediction.candidates.items():
            probabilities |= {
                (number, name, p.value.key): p.confidence for p in candidates[:1]
            }
    return probabilities


@pytest.mark.parametrize("device", DEVICES)
def test_a_batch_in_torch_gives_what_single_pages_give_in_numpy(
    pages, create_predictor, device
):
    expected = list_probabilities(get_predictor(), pages)
    backend = BatchingBackend(device)
    actual = list_probabilities(create_predictor(backend), pages)
    assert set(backend.page_counts) == {len(pages)}
    assert actual == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("device", DEVICES)
def test_weights_saved_by_torch_load_in_numpy(tmp_path, device):
    shipped = load_file(Checkpoint.find().directory / WEIGHTS_FILE)
    members = load_ensemble(
        Checkpoint.find().directory / WEIGHTS_FILE, TorchBackend(device)
    )
    save_ensemble(members, tmp_path / WEIGHTS_FILE)
    saved = load_file(tmp_path / WEIGHTS_FILE)
    assert all((saved[name] == values).all() for name, values in shipped.items())


def test_a_batch_that_runs_out_of_memory_is_halved(pages, create_predictor):
    expected = list_probabilities(get_predictor(), pages)
    backend = BatchingBackend(max_page_count=3)
    actual = list_probabilities(create_predictor(backend), pages)
    assert set(backend.page_counts) == {6, 3}
    assert actual == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("error", "cause"),
    [(torch.OutOfMemoryError, "ran out of memory"), (RuntimeError, "failed")],
)
def test_a_device_error_names_the_setting_to_change(
    pages, create_predictor, error, cause
):
    predictor = create_predictor(BatchingBackend(max_page_count=0, error=error))
    with pytest.raises(ModelError, match=f"{cause} on cpu.*says no.*STRUCTOR_DEVICE"):
        list(predictor.predict(pages))


def test_the_cpu_reads_in_numpy():
    assert isinstance(create_backend("cpu"), NumpyBackend)


def test_cuda_is_the_default_where_there_is_one_and_a_missing_card_is_refused():
    assert create_backend(None).device == ("cpu", "cuda")[torch.cuda.is_available()]
    with pytest.raises(SettingError, match="STRUCTOR_DEVICE"):
        choose_device(f"cuda:{torch.cuda.device_count()}")


def test_blas_gets_its_threads_back_when_the_last_reader_leaves():
    def threads():
        return [entry["num_threads"] for entry in threadpool_info()]

    first, second = limit_blas_threads(), limit_blas_threads()
    with threadpool_limits(2, "blas"):
        before = threads()
        first.__enter__()
        second.__enter__()
        limited = threads()
        first.__exit__(None, None, None)
        assert threads() == limited
        second.__exit__(None, None, None)
        assert threads() == before
