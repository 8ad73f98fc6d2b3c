"""Which changes in a site's history are regressions."""

from random import Random

import pytest

from benchmarks.false_alarms import Breakage, measure_false_alarm_rate, measure_power
from scrapy_structor.monitoring.history import MAX_HISTORY_LENGTH
from scrapy_structor.monitoring.records import Coverage
from tests.monitoring.records import build_history
from tests.monitoring.records import build_record as crawl


def describe_last(*records):
    return "; ".join(map(str, build_history(*records)[-1].regressions))


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (crawl(8), crawl(8, 0), "the fill rate of price fell from 100% to 0%"),
        (crawl(900), crawl(900, 630), "the fill rate of price fell from 100% to 70%"),
        (
            crawl(200, confidence=0.98),
            crawl(200, confidence=0.6),
            "the mean confidence of price fell from 0.98 to 0.60",
        ),
        (crawl(60, 30), crawl(60, 0), "the fill rate of price fell from 50% to 0%"),
        (crawl(1200), crawl(400), "the item count fell from 1,200 to 400"),
        (crawl(1200), crawl(24), "the item count fell from 1,200 to 24"),
        (crawl(2), crawl(0, page_count=1), "the item count fell from 2 to 0"),
        (
            crawl(40),
            crawl(10, page_count=40, start_digest="other URLs"),
            "the share of pages with an item fell from 100% to 25%",
        ),
        (
            crawl(40),
            crawl(0, page_count=30, coverage=Coverage.LIMITED),
            "the share of pages with an item fell from 100% to 0%",
        ),
        (
            crawl(50, optional=True),
            crawl(50, 0, optional=True),
            "the fill rate of price fell from 100% to 0%",
        ),
    ],
)
def test_a_real_drop_is_reported_once(before, after, expected):
    assert describe_last(before, after) == expected


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param(crawl(500, 400), crawl(4, 1, start_digest=""), id="small crawl"),
        pytest.param(crawl(3), crawl(500, 300), id="small baseline"),
        pytest.param(crawl(10**6), crawl(10**6, 900_000), id="small change"),
        pytest.param(crawl(20), crawl(12), id="small catalog"),
        pytest.param(crawl(500), crawl(5, start_digest="other"), id="other start URLs"),
        pytest.param(crawl(500), crawl(5, coverage=Coverage.LIMITED), id="limit"),
        pytest.param(
            crawl(500), crawl(0, page_count=30, coverage=Coverage.PARTIAL), id="Ctrl-C"
        ),
        pytest.param(
            crawl(50), crawl(50, page_count=500, spider_digest="b"), id="other spider"
        ),
        pytest.param(
            crawl(500, 300, optional=True), crawl(500, 0, optional=True), id="sale ends"
        ),
        pytest.param(crawl(500), crawl(500, fields={}), id="field not selected"),
        pytest.param(crawl(500, 0), crawl(500), id="improvement"),
    ],
)
def test_noise_and_intended_changes_are_not_reported(before, after):
    assert describe_last(before, after) == ""


def test_a_site_that_varies_needs_a_larger_drop():
    steady = [crawl(1000, 800) for _ in range(8)]
    varying = [crawl(1000, count) for count in (650, 950) * 4]
    assert describe_last(*steady, crawl(1000, 500))
    assert not describe_last(*varying, crawl(1000, 500))


def test_small_crawls_add_up():
    counts = [1] * 10 + [0] * 6
    history = build_history(*(crawl(1, count) for count in counts))
    assert not history[10].regressions
    assert history[-1].regressions


def test_a_field_that_was_learned_late_has_its_own_baseline():
    counts = [0] * 8 + [100, 100, 0]
    assert describe_last(*(crawl(100, count) for count in counts))


def test_a_breakage_is_reported_until_the_healthy_crawls_have_left_the_history():
    broken = [crawl(50, 0) for _ in range(MAX_HISTORY_LENGTH)]
    history = build_history(crawl(50), *broken)
    assert len(history) == MAX_HISTORY_LENGTH
    assert all(record.regressions for record in broken[:-1])
    assert not broken[-1].regressions


def test_a_small_crawl_does_not_hide_a_breakage_and_a_repair_ends_it():
    records = [crawl(50), crawl(50, 0), crawl(1, 0, start_digest="one page"), crawl(50)]
    history = build_history(*records)
    assert [len(record.regressions) for record in history] == [0, 1, 1, 0]


@pytest.mark.parametrize("page_count", [5, 1000])
def test_simulated_sites_give_few_false_alarms_and_no_missed_loss(page_count):
    random = Random(0)
    assert measure_false_alarm_rate(random, 40, page_count, correlation=0.01) < 0.01
    assert measure_power(random, 20, page_count, Breakage(fill_rate=0))[1] == 1
