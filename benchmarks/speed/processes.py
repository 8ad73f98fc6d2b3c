"""Whole `scrapy` processes: crawls and commands."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.speed import spider
from benchmarks.speed.sites import SavedSite, serve_site

# Scrapy as it starts where the plugin is not installed.
_VERSION_WITHOUT_PLUGIN = """
from importlib.metadata import entry_points
from scrapy import cmdline
cmdline.entry_points = lambda **query: [
    point for point in entry_points(**query) if "structor" not in point.value
]
cmdline.execute(["scrapy", "version"])
"""
_LABELLED_PAGE_COUNT = 3
_FEED = "items.jsonl"


@dataclass(order=True)
class CrawlResult:
    seconds: float
    cpu_seconds: float
    max_stall: float  # of the reactor, in seconds
    peak_mib: float
    item_count: int
    store_mib: float


def run_crawls(
    site: SavedSite, page_count: int, rounds: int, host_count: int = 1
) -> dict[str, CrawlResult]:
    """Returns the best result of each mode. The modes take turns."""
    structor = ['--set=ADDONS={"scrapy_structor.Addon": 0}', *_list_settings(site)]
    options_by_mode = {
        "fetch only": [],
        "by hand": ["-a", f"xpaths={json.dumps(site.xpaths)}"],
        "new site": structor,
        "known site": structor,
    }
    results = defaultdict(list)
    with serve_site(site, page_count) as proxy:
        arguments = ["-a", f"proxy={proxy}", "-a", f"host_count={host_count}"]
        for _ in range(rounds):
            with TemporaryDirectory() as directory:
                for mode, options in options_by_mode.items():
                    results[mode].append(
                        _run_crawl(Path(directory), arguments + options)
                    )
    return {mode: min(runs) for mode, runs in results.items()}


def format_runs(runs: dict[str, CrawlResult]) -> Iterator[str]:
    baseline = runs["by hand"]
    for mode, run in runs.items():
        yield (
            f"  {mode:10} {run.seconds:6.1f} s {run.seconds / baseline.seconds:5.2f}x, "
            f"CPU {run.cpu_seconds / baseline.cpu_seconds:5.2f}x, "
            f"{run.peak_mib:4.0f} MiB, longest stall {1000 * run.max_stall:3.0f} ms, "
            f"{run.item_count} items, store {run.store_mib:.1f} MiB"
        )


def time_commands(site: SavedSite) -> str:
    labels = [
        {"url": row["url"], "file": str(site.directory / row["file"])}
        | {name: " | ".join(texts) for name, texts in row["fields"].items() if texts}
        for row in site.rows[:_LABELLED_PAGE_COUNT]
    ]
    settings = _list_settings(site)
    extract = ["structor-extract", site.directory / "pages", "-O", _FEED, *settings]
    with TemporaryDirectory() as directory:
        new, known = (_run_scrapy(directory, extract) for _ in range(2))
        Path(directory, "labels.json").write_text(json.dumps(labels))
        train = ["structor-train", "labels.json", "-o", "model", *settings]
        training = _run_scrapy(directory, train)
    return (
        f"{site.title}: structor-extract on {len(site.pages)} pages {new:.1f} s, again "
        f"{known:.1f} s; structor-train on {len(labels)} pages {training:.1f} s"
    )


def time_startup(site: SavedSite, rounds: int) -> Iterator[str]:
    page_path = site.directory / site.rows[0]["file"]
    extract = ["structor-extract", page_path, "-O", _FEED, *_list_settings(site)]
    results = []
    for _ in range(rounds):
        with TemporaryDirectory() as directory:
            results.append(
                [
                    _run_python(directory, ["-c", _VERSION_WITHOUT_PLUGIN]),
                    _run_python(directory, ["-m", "scrapy", "version"]),
                    _run_scrapy(directory, extract),
                ]
            )
            if not Path(directory, _FEED).read_bytes():
                raise RuntimeError(f"{page_path} gave no item")
    without_plugin, version, first_item = map(min, zip(*results, strict=True))
    yield f"scrapy version: {version:.2f} s, {without_plugin:.2f} s without the plugin"
    yield f"{site.title}: first item {first_item - version:.2f} s later than that"


def _run_crawl(directory: Path, options: Sequence[str]) -> CrawlResult:
    cpu_start = _get_child_cpu_seconds()
    seconds = _run_scrapy(
        directory, ["runspider", spider.__file__, "-O", _FEED, *options]
    )
    return CrawlResult(
        seconds,
        _get_child_cpu_seconds() - cpu_start,
        **json.loads((directory / spider.PROBE_FILE).read_text()),
        item_count=len((directory / _FEED).read_bytes().splitlines()),
        store_mib=sum(path.stat().st_size for path in directory.glob("store/*.*"))
        / 2**20,
    )


def _get_child_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _list_settings(site: SavedSite) -> list[str]:
    settings = [f"STRUCTOR_VERTICAL={site.vertical}", "STRUCTOR_STORE=store"]
    settings += [f"STRUCTOR_MODEL={site.model}"] * bool(site.model)
    return [f"--set={setting}" for setting in settings]


def _run_scrapy(directory: Path | str, arguments: Sequence[object]) -> float:
    options = "-L", "ERROR", "-s", "TELNETCONSOLE_ENABLED=False"
    return _run_python(directory, ["-m", "scrapy", *arguments, *options])


def _run_python(directory: Path | str, arguments: Sequence[object]) -> float:
    """Returns the elapsed seconds."""
    command = [sys.executable, *map(str, arguments)]
    start = perf_counter()
    subprocess.run(command, cwd=directory, check=True, stdout=subprocess.DEVNULL)
    return perf_counter() - start
