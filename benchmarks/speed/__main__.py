"""Times every interface: python -m benchmarks.speed CORPUS [CASE...]"""

import argparse
import compileall
import logging
import sys
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from statistics import median

import scrapy_structor
from benchmarks.speed import articles, library, processes, scaling
from benchmarks.speed.sites import SITE_NAMES, SavedSite

_MAX_CRAWLED_BYTES = 400_000_000  # so that large pages take no longer
_PAGES_PER_HOST = 6
_MODEL_PAGE_COUNT = 64
_SINGLE_PAGE_STEP = 5  # between the corpus sites that `single` reads

type Options = argparse.Namespace


def measure_crawl(options: Options) -> Iterator[str]:
    """A new and a known site against a hand-written spider, with peak memory."""
    results = []
    for site in _iter_sites(options):
        page_count = min(options.pages, _MAX_CRAWLED_BYTES // len(site.pages[0][1]))
        runs = processes.run_crawls(site, page_count, options.rounds)
        results.append(runs)
        yield f"{site.title}: {page_count} pages"
        yield from processes.format_runs(runs)
    for mode in "fetch only", "new site", "known site":
        ratios = [runs[mode].seconds / runs["by hand"].seconds for runs in results]
        peak_mib = max(runs[mode].peak_mib for runs in results)
        yield (
            f"{mode}: median {median(ratios):.2f}x, worst {max(ratios):.2f}x, "
            f"peak {peak_mib:.0f} MiB"
        )


def measure_broad(options: Options) -> Iterator[str]:
    """Many new hosts, each with six pages of the first site."""
    site = next(_iter_sites(options))
    runs = processes.run_crawls(site, _PAGES_PER_HOST, 1, options.hosts)
    yield f"{site.title}: {options.hosts} hosts of {_PAGES_PER_HOST} pages"
    yield from processes.format_runs(runs)


def measure_extraction(options: Options) -> Iterator[str]:
    """Compiled selectors against parsel, in CPU time."""
    speedups = []
    for site in _iter_sites(options, 400):
        parsel, ours, share = library.time_known_site(site, options.rounds)
        speedups.append(parsel / ours)
        yield (
            f"{site.title}: parsel {1000 * parsel:.2f} ms, known site "
            f"{1000 * ours:.2f} ms a page, {speedups[-1]:.1f} times as fast; "
            f"selectors fit {share:.0%} of the pages"
        )
    yield f"median {median(speedups):.1f} times as fast, worst {min(speedups):.1f}"


def measure_articles(options: Options) -> Iterator[str]:
    """Article bodies against trafilatura, in CPU time."""
    directories = sorted(options.corpus.glob("wide/article/*"))
    step = max(len(directories) // options.articles, 1)
    sites = [_read_site(options, path, 1) for path in directories[::step]]
    yield from articles.compare_with_trafilatura(sites[: options.articles])


def measure_model(options: Options) -> Iterator[str]:
    """The model on every page of a site."""
    for site in _iter_sites(options, _MODEL_PAGE_COUNT):
        yield f"{site.title}, {library.time_model([site], options.device)}"


def measure_single(options: Options) -> Iterator[str]:
    """The model on one page of each of many sites."""
    directories = sorted(options.corpus.glob("web/*/*"))[::_SINGLE_PAGE_STEP]
    sites = [_read_site(options, path, 1) for path in directories]
    yield library.time_model(sites, options.device)


def measure_startup(options: Options) -> Iterator[str]:
    """The first item of one saved page in a new process, against `scrapy version`."""
    yield from processes.time_startup(next(_iter_sites(options, 1)), options.rounds)


def measure_commands(options: Options) -> Iterator[str]:
    """structor-extract on a site's saved pages, and structor-train on three."""
    return map(processes.time_commands, _iter_sites(options))


def measure_scaling(options: Options) -> Iterator[str]:
    """Growth with the input's size. It reads no corpus, and sets the exit status."""
    results = chain(scaling.measure_large_pages(), scaling.measure_patterns())
    for line, is_within_limit in results:
        options.has_exceeded_limit |= not is_within_limit
        yield line if is_within_limit else f"{line}: OVER THE LIMIT"


CASES: dict[str, Callable[[Options], Iterator[str]]] = {
    function.__name__.removeprefix("measure_"): function
    for function in (
        *(measure_crawl, measure_broad, measure_extraction, measure_articles),
        *(measure_model, measure_single, measure_startup, measure_commands),
        measure_scaling,
    )
}


def _iter_sites(options: Options, max_pages: int | None = None) -> Iterator[SavedSite]:
    for name in SITE_NAMES:
        if any(part in name for part in options.sites):
            yield _read_site(options, options.corpus / name, max_pages)


def _read_site(options: Options, directory: Path, max_pages: int | None) -> SavedSite:
    return SavedSite.read(directory, max_pages, options.models)


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.speed",
        description=__doc__,
        epilog="\n".join(f"{name:11}{case.__doc__}" for name, case in CASES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("corpus", type=Path, help="unpacked")
    parser.add_argument("cases", nargs="*", choices=CASES, help="by default all")
    parser.add_argument("--sites", nargs="+", default=[""], help="parts of their names")
    parser.add_argument("--models", type=Path, help="one a fold; else the shipped one")
    parser.add_argument("--rounds", type=int, default=3, help="the best one counts")
    parser.add_argument("--pages", type=int, default=2000, help="for `crawl`")
    parser.add_argument("--hosts", type=int, default=1000, help="for `broad`")
    parser.add_argument("--articles", type=int, default=100, help="for `articles`")
    parser.add_argument("--device", default="cpu", help="for `model` and `single`")
    parser.set_defaults(has_exceeded_limit=False)
    options = parser.parse_args()
    if not any(part in name for part in options.sites for name in SITE_NAMES):
        parser.error(f"--sites matches none of {', '.join(SITE_NAMES)}")
    logging.disable(logging.WARNING)
    # As pip does for an installed package.
    compileall.compile_dir(Path(scrapy_structor.__file__).parent, quiet=1)
    for name in options.cases or CASES:
        print(f"# {name}")
        for line in CASES[name](options):
            print(line, flush=True)
    sys.exit(options.has_exceeded_limit)


if __name__ == "__main__":
    main()
