"""The data that commit 4d9339c stored must open, and give the same items.

Later releases may add item fields and `--json` keys: only recorded keys are compared.
"""

import json
import shutil
import sys
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import pytest
from itemadapter import ItemAdapter
from scrapy.utils.serialize import ScrapyJSONEncoder

from scrapy_structor import Extractor
from tests.support.crawling import run_python, run_scrapy, serve_pages
from tests.support.redis_server import start_redis

FIXTURES = Path(__file__).parent / "fixtures" / "format_1"
VERTICALS = {
    "book": "book",
    "product": "product",
    "job": "job",
    "concert": "format_1_project.Concert",
}
CORRECTED_FIELDS = {
    "book": "publisher",
    "product": "sku",
    "job": "location",
    "concert": "venue",
}
# Prints the items of the exported module `argv[1]` for the pages in `argv[2]`.
RUN_EXPORTED_MODULE = """
import dataclasses, importlib, json, pathlib, sys

module = importlib.import_module(sys.argv[1])
pages = json.loads(pathlib.Path(sys.argv[2]).read_text())
items = {url: module.extract(url, html) for url, html in pages.items()}
items = {url: item and dataclasses.asdict(item) for url, item in items.items()}
print(json.dumps(items, default=lambda value: getattr(value, "value", str(value))))
assert not {"numpy", "torch"} & sys.modules.keys()
"""


def read_fixture(name):
    return json.loads((FIXTURES / f"{name}.json").read_text("utf-8"))


PAGES = read_fixture("pages")
ITEMS = read_fixture("expected/items")
TRAINED_ITEMS = read_fixture("expected/trained_items")
WAITING_ITEMS = read_fixture("expected/waiting_items")
# The pages of the four compiled sites: roles "crawled", "non_detail" and "unseen".
SITE_PAGES = [page for page in PAGES if page["role"] != "waiting"]


def get_html_by_url(vertical):
    return {p["url"]: p["html"] for p in SITE_PAGES if p["vertical"] == vertical}


def filter_items(items, urls):
    return {url: item for url, item in items.items() if url in urls}


def keep_recorded_keys(actual, recorded):
    """Returns `actual` without the dict keys, at any depth, that `recorded` lacks."""
    if isinstance(actual, dict) and isinstance(recorded, dict):
        return {
            key: keep_recorded_keys(value, recorded[key])
            for key, value in actual.items()
            if key in recorded
        }
    if isinstance(actual, list) and isinstance(recorded, list):
        return [
            *map(keep_recorded_keys, actual, recorded, strict=False),
            *actual[len(recorded) :],
        ]
    return actual


def assert_items_equal(items, expected):
    assert sorted(item["url"] for item in items) == sorted(expected)
    items_by_url = {item["url"]: item for item in items}
    assert keep_recorded_keys(items_by_url, expected) == expected


class FeedEncoder(ScrapyJSONEncoder):
    def default(self, value):
        return value.value if hasattr(value, "value") else super().default(value)


def extract_items(vertical, **options):
    """Returns the `Extractor`'s items for the vertical's site, as a feed has them."""
    with Extractor(VERTICALS[vertical], **options) as extractor:
        items = list(extractor.extract(get_html_by_url(vertical).items()))
    encoded = FeedEncoder().encode([ItemAdapter(item).asdict() for item in items])
    return json.loads(encoded)


def copy_fixture(name, output_directory):
    return str(shutil.copytree(FIXTURES / name, output_directory / name))


@pytest.fixture(scope="module", autouse=True)
def project_module():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(FIXTURES)
        yield import_module("format_1_project")
    del sys.modules["format_1_project"]


@pytest.fixture
def request_log():
    return []


@pytest.fixture
def run_command(project_module, tmp_path, request_log):
    """Runs `scrapy` in the fixtures' project. A loopback server gets every request."""
    html_by_url = {page["url"]: page["html"] for page in PAGES}
    with serve_pages(html_by_url, "127.0.0.1", request_log) as proxy_url:

        def run_command(*arguments, pages=(), status=0, **settings):
            requests = {page["url"]: page["vertical"] for page in pages}
            project = project_module.write_project(
                tmp_path / "project", proxy_url, requests, **settings
            )
            (project / "items.jsonl").unlink(missing_ok=True)
            return run_scrapy(project, *arguments, status=status)

        yield run_command


@pytest.fixture
def store_settings(store_name, tmp_path):
    """The settings for a copy of the store `store_name`."""
    with ExitStack() as stack:
        if store_name == "redis":
            directory = Path(copy_fixture("redis", tmp_path))
            location = f"{stack.enter_context(start_redis(directory))}/0"
        else:
            location = copy_fixture(f"{store_name}_store", tmp_path)
        settings = {"STRUCTOR_STORE": location}
        if store_name == "trained":
            settings["STRUCTOR_MODEL"] = copy_fixture("model", tmp_path)
        yield settings


@pytest.mark.parametrize("store_name", ["sqlite", "redis", "trained"])
def test_store_lists_its_sites_and_a_crawl_continues_them(
    store_name, store_settings, run_command
):
    def list_sites():
        settings = store_settings | {"STRUCTOR_VERTICAL": VERTICALS["concert"]}
        return json.loads(run_command("structor-sites", "--json", **settings).stdout)

    recorded_sites = read_fixture(f"expected/{store_name}_sites")
    sites = list_sites()
    assert keep_recorded_keys(sites, recorded_sites) == recorded_sites
    assert not any(site["up_to_date"] for site in sites)

    # With another BOT_NAME, the crawl does not take over the killed worker's pages.
    settings = store_settings | {"BOT_NAME": "other"}
    run = run_command(
        "crawl", "pages", "-O", "items.jsonl", pages=SITE_PAGES, **settings
    )
    expected_items = TRAINED_ITEMS if store_name == "trained" else ITEMS
    assert_items_equal(run.items, expected_items)
    assert "structor/sites/learned" not in run.stats

    for site, recorded in zip(list_sites(), recorded_sites, strict=True):
        urls = get_html_by_url(recorded["vertical"])
        item_count = len(filter_items(expected_items, urls))
        assert (site["site"], site["in_use"]) == (recorded["site"], True)
        assert site["up_to_date"]
        assert site["pages"] == recorded["pages"] + len(urls)
        assert site["items"] == recorded["items"] + item_count
        assert any(template["compiled"] for template in site["templates"])


@pytest.mark.parametrize("store_name", ["sqlite", "redis"])
def test_store_contains_the_crawled_pages(
    store_settings, run_command, request_log, tmp_path
):
    """`structor-train` finds every label on its stored page before it trains.

    The last row is wrong, so the command lists all problems and skips the training.
    """
    rows = [
        {"url": item["url"], "title": item.get("title") or item["name"]}
        for page in PAGES
        if page["role"] == "crawled"
        for item in [ITEMS[page["url"]]]
    ]
    rows[-1]["title"] = "Absent from the page"
    labels = tmp_path / "labels.json"
    labels.write_text(json.dumps(rows))
    arguments = "structor-train", str(labels), "-o", "model"
    [problem] = run_command(*arguments, status=1, **store_settings).find_log_lines(
        " row "
    )
    assert "Absent from the page" in problem
    assert request_log == []


@pytest.mark.parametrize("vertical", VERTICALS)
def test_extractor_gives_the_recorded_items_from_the_store(vertical, tmp_path):
    items = extract_items(vertical, store=copy_fixture("sqlite_store", tmp_path))
    assert_items_equal(items, filter_items(ITEMS, get_html_by_url(vertical)))


def assert_waiting_pages_are_recovered(run_command, request_log, **settings):
    run = run_command("crawl", "pages", "-O", "items.jsonl", **settings)
    assert_items_equal(run.items, WAITING_ITEMS)
    assert run.stats["structor/pages/taken_over"] == len(WAITING_ITEMS)
    assert request_log == []


def test_waiting_pages_in_jobdir_give_their_items(run_command, request_log, tmp_path):
    jobdir = copy_fixture("jobdir", tmp_path)
    assert_waiting_pages_are_recovered(run_command, request_log, JOBDIR=jobdir)


@pytest.mark.parametrize("store_name", ["redis"])
def test_waiting_pages_in_redis_give_their_items(
    store_settings, run_command, request_log
):
    assert_waiting_pages_are_recovered(run_command, request_log, **store_settings)


@pytest.mark.parametrize("vertical", VERTICALS)
def test_trained_model_gives_the_labelled_values(vertical, tmp_path):
    items = extract_items(vertical, model=copy_fixture("model", tmp_path))
    assert_items_equal(items, filter_items(TRAINED_ITEMS, get_html_by_url(vertical)))
    field_name = CORRECTED_FIELDS[vertical]
    values = {item["url"]: item[field_name] for item in items}
    for label in read_fixture(f"labels/{vertical}"):
        url = label["url"]
        assert values[url] == label[field_name] != ITEMS[url][field_name]


@pytest.mark.parametrize("vertical", VERTICALS)
def test_exported_module_gives_the_recorded_items(vertical, tmp_path):
    shutil.copy(FIXTURES / "exported" / f"{vertical}.py.txt", tmp_path / "exported.py")
    shutil.copy(FIXTURES / "format_1_project.py", tmp_path)
    html_by_url = get_html_by_url(vertical)
    (tmp_path / "pages.json").write_text(json.dumps(html_by_url))
    process = run_python(tmp_path, "-c", RUN_EXPORTED_MODULE, "exported", "pages.json")
    assert process.returncode == 0, process.stderr
    items = json.loads(process.stdout)
    expected = {url: ITEMS.get(url) for url in html_by_url}  # None: no detail page
    assert keep_recorded_keys(items, expected) == expected
