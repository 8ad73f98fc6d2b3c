"""Worker processes give the same items as the main process, and end with it."""

import dataclasses
import gc
import importlib
import itertools
import logging
import os
import re
import signal
import tempfile
from contextlib import closing

import pytest

from scrapy_structor import Extractor
from scrapy_structor.extraction.worker_pool import get_max_worker_count
from scrapy_structor.storage.factory import open_store
from scrapy_structor.storage.records import get_site_name, list_site_groups
from tests.support.crawling import BOOKS, PAGES, PATHS, run_python


def list_pages(*hosts, count=6):
    return [(f"http://{h}.test{p}", PAGES[p]) for h in hosts for p in PATHS[:count]]


def get_worker_ids(log):
    return list(map(int, re.findall(r"Started worker process (\d+)", log)))


def sort_items(items):
    return sorted(items, key=lambda item: item.url)


def test_workers_give_the_same_items_stats_and_log(caplog):
    caplog.set_level(logging.INFO)
    pages = list_pages("a", "b", count=20) + list_pages("c", count=2)
    pages += [("http://c.test/", PAGES["/"]), ("http://c.test/deep", "<div>" * 5000)]
    results = []
    for workers in (0, 2):
        caplog.clear()
        options = {"workers": workers, "evidence": True, "fields": "author,isbn_13"}
        with Extractor("book", **options) as extractor:
            items = sort_items(extractor.extract(pages))
        counts = extractor.stats.counts
        assert bool(counts.get("batches/in_workers")) == bool(workers)
        assert (extractor.processor.predictor is None) == bool(workers)
        assert "Skipped http://c.test/deep" in caplog.text
        assert "Learned b.test" in caplog.text
        names = "items", "pages/failed", "pages/not_detail", "sites/learned"
        results.append((items, [counts[name] for name in names]))
    assert results[0] == results[1]
    assert results[0][1] == [42, 1, 1, 3]
    worker_ids = get_worker_ids(caplog.text)
    assert len(worker_ids) == 2
    for worker_id in worker_ids:
        with pytest.raises(ProcessLookupError):
            os.kill(worker_id, 0)


def test_a_killed_worker_costs_no_item(caplog):
    caplog.set_level(logging.INFO)
    with Extractor("book", workers=1) as extractor:
        assert len(list(extractor.extract(list_pages("a", count=1)))) == 1
        os.kill(*get_worker_ids(caplog.text), signal.SIGKILL)
        assert len(list(extractor.extract(list_pages("b")))) == 6
    assert "Running the model in the main process" in caplog.text


def test_a_class_that_no_worker_can_import_is_extracted_in_the_main_process():
    fields = [(name, str | None, None) for name in ("url", "title")]
    item_class = dataclasses.make_dataclass("Titled", fields)
    with Extractor(item_class, workers=2, allow=".") as extractor:
        [item] = extractor.extract(list_pages("a", count=1))
    assert item.title == BOOKS[PATHS[0]].title
    assert "batches/in_workers" not in extractor.stats.counts


def test_a_module_that_has_left_the_path_is_named(tmp_path, monkeypatch, caplog):
    """As `scrapy runspider` loads its file."""
    (tmp_path / "single_spider.py").write_text(
        "from scrapy_structor.verticals import Book\nclass Novel(Book): pass"
    )
    with monkeypatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        item_class = importlib.import_module("single_spider").Novel
    with Extractor(item_class, workers=1, allow=".") as extractor:
        assert len(list(extractor.extract(list_pages("a", count=1)))) == 1
    assert "a worker process cannot import single_spider.Novel" in caplog.text


def test_a_killed_script_leaves_no_worker_and_no_temporary_store(tmp_path):
    (tmp_path / "script.py").write_text(
        f"""import os, tempfile
from scrapy_structor import Extractor
tempfile.tempdir = os.getcwd()
without_workers, extractor = Extractor("book"), Extractor("book", workers=1)
list(extractor.extract({list_pages("a", count=1)!r}))
print(extractor.stats.counts["batches/in_workers"], flush=True)
os.kill(os.getpid(), 9)""",
        "utf-8",
    )
    # The worker shares the script's stderr, so this returns only after it has exited.
    process = run_python(tmp_path, "script.py")
    assert (process.stdout, process.stderr) == ("1\n", "")
    assert [path.name for path in tmp_path.iterdir()] == ["script.py"]


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_an_extractor_that_is_dropped_leaves_no_worker(caplog):
    caplog.set_level(logging.INFO)
    extractor = Extractor("book", workers=1)
    assert len(list(extractor.extract(list_pages("a", count=1)))) == 1
    del extractor
    gc.collect()
    with pytest.raises(ProcessLookupError):
        os.kill(*get_worker_ids(caplog.text), 0)


def test_no_worker_imports_a_module_that_extracts_at_its_top_level(tmp_path):
    (tmp_path / "job.py").write_text(
        f"""import dataclasses, os
from scrapy_structor import Extractor
print("imported", file=open("imports.txt", "a"), flush=True)
@dataclasses.dataclass
class Titled:
    title: str | None = None
if os.environ.setdefault("JOB_PID", str(os.getpid())) == str(os.getpid()):
    with Extractor(Titled, workers=1, allow=".") as extractor:
        print(len(list(extractor.extract({list_pages("a", count=1)!r}))))""",
        "utf-8",
    )
    assert run_python(tmp_path, "-c", "import job").stdout == "1\n"
    assert (tmp_path / "imports.txt").read_text() == "imported\n"


@pytest.mark.skipif(get_max_worker_count() < 2, reason="needs two cores")
def test_workers_start_only_under_sustained_load(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with Extractor("book", device="cpu") as extractor:
        list(extractor.extract(list_pages("small")))
        assert not extractor.pool.uses_workers
        hosts = itertools.takewhile(
            lambda _: not extractor.pool.uses_workers, range(500)
        )
        pages = (page for host in hosts for page in list_pages(host, count=16))
        assert all(item.title for item in extractor.extract(pages))
        assert extractor.pool.concurrency == 2
        # The temporary store has moved to a directory, with what it had learned.
        compiled_count = extractor.stats.counts.get("pages/compiled", 0)
        pages = list_pages("0", count=1) + list_pages("new", count=1)
        assert len(list(extractor.extract(pages))) == 2
        assert extractor.stats.counts["batches/in_workers"]
        assert extractor.stats.counts["pages/compiled"] == compiled_count + 1
        with closing(open_store(*tmp_path.iterdir())) as store:
            assert "small.test" in map(get_site_name, list_site_groups(store))
    assert not any(tmp_path.iterdir())
