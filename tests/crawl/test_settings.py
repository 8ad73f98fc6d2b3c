"""Wrong settings, and the model directory."""

import re
import shutil

import pytest
from scrapy.crawler import Crawler

from scrapy_structor import Extractor, StructorError
from scrapy_structor.crawl.pipeline import StructorPipeline
from scrapy_structor.crawl.settings import DEFAULTS
from scrapy_structor.model.files import VECTORS_FILE, WEIGHTS_FILE
from scrapy_structor.storage.checkpoint import Config
from scrapy_structor.verticals import BUILT_IN
from tests.support.crawling import (
    PAGES,
    PATHS,
    ROOT,
    UrlListSpider,
    get_expected_fields,
    get_extracted_fields,
    make_project,
    run_crawl,
    serve_pages,
)

EXPECT_FAILURE = {"status": 1}


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("STRUCTOR_VERTICAL", None, list(BUILT_IN)),
        ("STRUCTOR_VERTICAL", "books", ["'books'", *BUILT_IN]),
        ("STRUCTOR_VERTICAL", "missing.Item", ["cannot be imported", *BUILT_IN]),
        ("STRUCTOR_ALLOW", "/book/(", ["regular expression"]),
        ("STRUCTOR_MODEL", "./no/such/directory", ["hub name"]),
        ("STRUCTOR_DEVICE", "abacus", ["'cpu'", "'cuda'"]),
        ("STRUCTOR_STORE", "scrapy.cfg", ["writable"]),
        ("STRUCTOR_EVIDENCE", "maybe", ["True or False"]),
        ("STRUCTOR_MONITORING", "maybe", ["True or False"]),
        ("STRUCTOR_COMPILE", "maybe", ["True or False"]),
        ("STRUCTOR_MIN_CONFIDENCE", 50, ["from 0 to 1"]),
        ("STRUCTOR_MAX_WAIT", -1, ["seconds, 0 or more"]),
        ("STRUCTOR_VERTICLE", "book", ["Did you mean STRUCTOR_VERTICAL?"]),
    ],
    ids=lambda value: "" if isinstance(value, list) else str(value),
)
def test_a_wrong_setting_is_named_with_its_valid_values(
    tmp_path, monkeypatch, name, value, words
):
    monkeypatch.chdir(make_project(tmp_path))
    settings = {"STRUCTOR_VERTICAL": "book", "STRUCTOR_STORE": "store", name: value}
    crawler = Crawler(UrlListSpider, DEFAULTS | settings)
    with pytest.raises(StructorError) as error:
        StructorPipeline.from_crawler(crawler)
    assert [word for word in (name, *words) if word not in str(error.value)] == []


def test_a_wrong_setting_stops_the_crawl_at_the_start(tmp_path):
    request_log = []
    with serve_pages({}, request_log=request_log) as url:
        result = run_crawl(
            tmp_path, [f"{url}/"], options=EXPECT_FAILURE, STRUCTOR_VERTICAL="books"
        )
    assert request_log == result.find_log_lines("Traceback") == []
    assert "STRUCTOR_VERTICAL takes" in result.log.strip().splitlines()[-1]
    assert not (tmp_path / "items.jsonl").exists()


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(ROOT / "models", tmp_path / "model")


def test_another_model_reads_a_known_site_anew(tmp_path, shop, warm_store, model):
    slope, bias = Config.load(model).calibration
    Config(calibration=(slope, bias + 0.01)).save(model)
    result = run_crawl(
        tmp_path,
        (shop + path for path in PATHS[:3]),
        store=warm_store,
        STRUCTOR_MODEL=str(model),
        STRUCTOR_DEVICE="cpu",
    )
    assert get_extracted_fields(result) == get_expected_fields(PATHS[:3])
    assert result.stats["structor/pages/model"] == 3


def extract_page(model):
    with Extractor("book", model=model) as extractor:
        return list(extractor.extract([("https://shop.example/1", PAGES[PATHS[0]])]))


@pytest.mark.parametrize("name", ["structor.json", VECTORS_FILE, WEIGHTS_FILE])
def test_a_truncated_model_file_names_its_directory(model, name):
    content = (model / name).read_bytes()
    (model / name).write_bytes(content[: len(content) // 2])
    with pytest.raises(StructorError, match=re.escape(str(model))):
        extract_page(model)


def test_a_missing_model_file_is_named(model):
    (model / VECTORS_FILE).unlink()
    with pytest.raises(StructorError, match=f"lacks {VECTORS_FILE}"):
        extract_page(model)


def test_weights_of_another_network_fail_the_crawl(tmp_path, shop, model):
    shutil.copy(model / VECTORS_FILE, model / WEIGHTS_FILE)
    Config().save(model)
    urls = [shop + path for path in PATHS]
    result = run_crawl(
        tmp_path, urls, options=EXPECT_FAILURE, STRUCTOR_MODEL=str(model)
    )
    assert result.items == []
    assert result.find_log_lines(str(model))


def test_a_model_that_fails_while_the_crawl_is_closing_fails_it(tmp_path, shop, model):
    (model / WEIGHTS_FILE).write_text("")
    result = run_crawl(
        tmp_path,
        [shop + PATHS[0]],
        options=EXPECT_FAILURE,
        STRUCTOR_MODEL=str(model),
        CLOSESPIDER_PAGECOUNT=1,
    )
    assert result.find_log_lines(str(model))
    assert result.stats["finish_reason"] == "structor_error"
