"""STRUCTOR_EVIDENCE, whether the model, selectors or the store gave the values."""

import re

import pytest
from demo_shop import FIELDS
from parsel import Selector

from tests.support.crawling import (
    BOOKS,
    PAGES,
    PATHS,
    get_expected_fields,
    get_extracted_fields,
    run_crawl,
)


@pytest.fixture(scope="module")
def results_by_route(tmp_path_factory, shop, warm_store):
    def crawl_paths(directory, paths, **settings):
        return run_crawl(
            directory,
            (shop + path for path in paths),
            STRUCTOR_EVIDENCE=True,
            **settings,
        )

    small, known = tmp_path_factory.mktemp("small"), tmp_path_factory.mktemp("known")
    return {
        "model": crawl_paths(small, PATHS[1:5]),
        "remembered": crawl_paths(small, PATHS[1:5]),
        "compiled": crawl_paths(known, PATHS[:16], store=warm_store),
    }


@pytest.fixture(params=["model", "remembered", "compiled"])
def result(results_by_route, request):
    result = results_by_route[request.param]
    assert (
        result.stats[f"structor/pages/{request.param}"] >= 0.9 * len(result.items) > 0
    )
    return result


def test_each_value_has_evidence_and_is_unchanged(result):
    assert get_extracted_fields(result) == get_expected_fields(result.items_by_path)
    for item in result.items:
        assert item["evidence"].keys() == {name for name in FIELDS if item[name]}
        for evidence in item["evidence"].values():
            assert evidence.keys() == {"text", "confidence", "xpath"}
            assert 0 < evidence["confidence"] <= 1


@pytest.mark.parametrize("is_list", [False, True], ids=["one value", "several values"])
def test_each_xpath_selects_the_text_and_little_else(result, is_list):
    cases = [
        (Selector(PAGES[path]).xpath(evidence["xpath"]), evidence["text"])
        for path, item in result.items_by_path.items()
        for evidence in item["evidence"].values()
        if (" | " in evidence["text"]) == is_list
    ]
    assert cases
    for nodes, text in cases:
        node_text = " ".join(
            node.root if isinstance(node.root, str) else node.xpath("string()").get()
            for node in nodes
        )
        assert [entry for entry in text.split(" | ") if entry not in node_text] == []
        assert len(node_text) < len(text) + 40


def test_the_text_is_as_the_page_shows_it(result):
    item = result.items_by_path[PATHS[1]]
    assert item["publication_date"] == BOOKS[PATHS[1]].publication_date == "2016-02-29"
    assert item["evidence"]["publication_date"]["text"] == "February 29, 2016"
    assert re.fullmatch(r"978-1-\d{5}-\d{3}-\d", item["evidence"]["isbn_13"]["text"])
