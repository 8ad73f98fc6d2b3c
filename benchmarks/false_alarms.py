"""Simulates crawl histories, to measure the monitor's false alarms and its power.

python -m benchmarks.false_alarms
"""

from argparse import ArgumentParser
from random import Random
from typing import NamedTuple

from scrapy_structor.monitoring.history import History, append_crawl
from scrapy_structor.monitoring.records import CrawlRecord, FieldRecord

FILL_RATES = (1, 1, 1, 0.99, 0.97, 0.95, 0.9, 0.7, 0.5, 0.2)  # of a site's ten fields
PAGE_COUNTS = (3, 10, 30, 100, 1000)
_DETAIL_PAGE_SHARE = 0.9
_CONFIDENCE = 0.9
_CRAWL_COUNT = 20


class Breakage(NamedTuple):
    """Factors of the item count, and of the first field's fill rate."""

    items: float = 1
    fill_rate: float = 1


BREAKAGES = {
    "field lost": Breakage(fill_rate=0),
    "field halved": Breakage(fill_rate=0.5),
    "no items": Breakage(items=0),
    "items halved": Breakage(items=0.5),
}


def simulate_crawl(
    random: Random,
    page_count: int,
    correlation: float,
    breakage: Breakage | None = None,
) -> CrawlRecord:
    """Every crawl draws new pages. `correlation` varies its true rates too."""
    breakage = breakage or Breakage()

    def draw_count(trials: int, rate: float) -> int:
        if correlation and 0 < rate < 1:
            concentration = 1 / correlation - 1
            rate = random.betavariate(rate * concentration, (1 - rate) * concentration)
        return random.binomialvariate(trials, rate)

    item_count = draw_count(page_count, _DETAIL_PAGE_SHARE * breakage.items)
    record = CrawlRecord(start_digest="-", page_count=page_count, item_count=item_count)
    for index, rate in enumerate(FILL_RATES):
        count = draw_count(item_count, rate * (1 if index else breakage.fill_rate))
        confidence = min(random.gauss(_CONFIDENCE, 0.03), 1)
        record.fields[str(index)] = FieldRecord(False, count, count * confidence)
    return record


def measure_false_alarm_rate(
    random: Random, site_count: int, page_count: int, correlation: float
) -> float:
    """The share of a healthy site's crawls, after its first, with any regression."""
    alarm_count = 0
    for _ in range(site_count):
        history: History = []
        for _ in range(_CRAWL_COUNT + 1):
            crawl = simulate_crawl(random, page_count, correlation)
            history = append_crawl(history, crawl)
            alarm_count += bool(crawl.regressions)
    return alarm_count / (site_count * _CRAWL_COUNT)


def measure_power(
    random: Random, site_count: int, page_count: int, breakage: Breakage
) -> tuple[float, float]:
    """The shares of sites with an alarm at the first and at the third broken crawl."""
    field_name = None if breakage.fill_rate == 1 else "0"
    first_count = third_count = 0
    for _ in range(site_count):
        history: History = []
        for change in [None] * 5 + [breakage] * 3:
            crawl = simulate_crawl(random, page_count, 0.01, change)
            history = append_crawl(history, crawl)
        first_count += history[-3].has_regressed(field_name)
        third_count += history[-1].has_regressed(field_name)
    return first_count / site_count, third_count / site_count


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=250)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    random, site_count = Random(options.seed), options.sites
    print("| pages a crawl |", " | ".join(f"{n:,}" for n in PAGE_COUNTS), "|")
    print("|---" * (len(PAGE_COUNTS) + 1) + "|")
    for correlation in (0, 0.01, 0.05):
        cells = (
            f"{measure_false_alarm_rate(random, site_count, n, correlation):.2%}"
            for n in PAGE_COUNTS
        )
        print(f"| false alarms, correlation {correlation} |", " | ".join(cells), "|")
    for name, breakage in BREAKAGES.items():
        cells = (
            "{:.0%}, {:.0%}".format(*measure_power(random, site_count, n, breakage))
            for n in PAGE_COUNTS
        )
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
