"""`scrapy structor-sites`"""

import json
import shutil

import pytest

from scrapy_structor.extraction.export import generate_module_source
from scrapy_structor.induction.known_features import KnownFeatures
from scrapy_structor.induction.template import Template
from scrapy_structor.selectors.selector import Locator, Selector
from scrapy_structor.verticals import load_vertical
from tests.support.crawling import (
    BOOKS,
    PAGES,
    get_default_store,
    run_python,
    run_scrapy,
)

SITES = "structor-sites"


@pytest.fixture
def sites(tmp_path, warm_store, no_torch):
    shutil.copytree(warm_store, store := get_default_store(tmp_path))

    def run(*arguments, **options):
        return run_scrapy(
            tmp_path, SITES, *arguments, STRUCTOR_STORE=store, **no_torch, **options
        )

    return run


def test_json_gives_each_fields_fill_rate(sites, first_crawl):
    [site] = json.loads(sites("--json").stdout)
    with_isbn = sum(book.isbn_13 is not None for book in BOOKS.values())
    assert (site["site"], site["vertical"], site["in_use"]) == (
        "127.0.0.1",
        "book",
        True,
    )
    assert site["up_to_date"]
    assert site["items"] == len(BOOKS)
    assert site["pages"] == len(BOOKS) + first_crawl.stats["structor/pages/not_detail"]
    assert site["fields"]["isbn_13"]["fill_rate"] == round(with_isbn / len(BOOKS), 3)
    assert 0.8 < site["fields"]["title"]["confidence"] <= 1
    assert site["templates"][0]["compiled"]


def test_a_site_named_by_a_url_shows_its_selectors(sites):
    output = sites("http://127.0.0.1:8765/book/1").stdout
    assert "127.0.0.1 (book)" in output
    assert "after 'ISBN-13'" in output


def test_a_site_is_forgotten_but_not_beside_an_unknown_one(sites):
    assert sites("127.0.0.1", "127.0.0.11", "--forget", status=1).find_log_lines(
        "Did you mean"
    )
    assert "Forgot 127.0.0.1" in sites("127.0.0.1", "--forget").stdout
    assert "knows no site" in sites().stdout
    assert sites("--check", status=1).find_log_lines("knows no site")


def test_an_export_gives_the_crawls_items_without_model_or_store(
    sites, tmp_path, shop, first_crawl, no_torch
):
    assert not sites("127.0.0.1", "--export", "shop.py").find_log_lines("Rename it")
    shutil.rmtree(get_default_store(tmp_path))
    pages = {shop + path: html for path, html in PAGES.items()}
    (tmp_path / "pages.json").write_text(json.dumps(pages))
    code = """if True:
        import dataclasses, json, sys, shop
        pages = json.load(open("pages.json")).items()
        items = filter(None, (shop.extract(*page) for page in pages))
        print(json.dumps(list(map(dataclasses.asdict, items))))
        assert "sqlite3" not in sys.modules
    """
    process = run_python(tmp_path, "-c", code, **no_torch)
    assert process.returncode == 0, process.stderr
    items = {item["url"]: item for item in json.loads(process.stdout)}
    assert items == {item["url"]: item for item in first_crawl.items}


@pytest.mark.parametrize("option", ["--export", "--html"])
def test_no_other_file_is_replaced(sites, tmp_path, option):
    (own := tmp_path / "spider.py").write_text("mine")
    assert sites("127.0.0.1", option, own, status=1).find_log_lines("Give another name")
    assert own.read_text() == "mine"


@pytest.mark.parametrize("name", ["shop.py", "my-shop.py"])
def test_an_export_that_cannot_be_imported_is_pointed_out(sites, tmp_path, name):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop" / "__init__.py").touch()
    assert sites("127.0.0.1", "--export", name).find_log_lines("Rename it")


def test_an_export_says_what_it_lacks(sites):
    assert sites("--export", "a.py", status=2).find_log_lines("name one site")
    run = sites("127.0.0.1", "--export", "a.py", status=1, STRUCTOR_VERTICAL="job")
    assert run.find_log_lines("Crawl it again")


def test_page_text_stays_text_in_an_export():
    text = '"""\'\\\n\u2028); raise SystemExit # {x}'
    selector = Selector(
        Locator("h1", "h1", (), "node", "one", text), (("after", text),)
    )
    template = Template(
        selectors={"title": [selector]}, known=KnownFeatures(frozenset([text]))
    )
    exported = {}
    exec(generate_module_source(text, load_vertical("book"), [template]), exported)
    assert exported["SITE"] == text
    [loaded] = exported["TEMPLATES"]
    [loaded_selector] = loaded.selectors["title"]
    assert (loaded_selector.locator.caption, loaded_selector.cut) == (
        text,
        selector.transform,
    )
    assert loaded.features == [text]
