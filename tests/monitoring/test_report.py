"""The HTML report, in a browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from scrapy_structor.monitoring.records import HistoryKey, ValueSample
from scrapy_structor.monitoring.report import render_report
from tests.monitoring.records import build_history, build_record

CHROMIUM = shutil.which("chromium")
MARKUP = '"></bdi><img src=x onerror="document.title=1">{{ 7 * 7 }}'
SAMPLES = [
    ValueSample(0.51, MARKUP, "javascript:document.title=1"),
    ValueSample(0.62, "x" * 200, f"https://worn.example/p?q={MARKUP}"),
]

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="no chromium on PATH")


@pytest.fixture(scope="module")
def request_urls():
    return []


@pytest.fixture(scope="module")
def page(module_directory, request_urls):
    broken = build_history(build_record(90), build_record(100), build_record(100, 2))
    broken[-1].fields["price"].add_samples(*SAMPLES)
    histories = {
        HistoryKey(site, "product"): build_history(build_record(5), build_record(5))
        for site in ("a.example", "b.example", "/saved/<b>pages")
    } | {HistoryKey("worn.example", "product"): broken}
    (path := module_directory / "report.html").write_text(render_report(histories))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.on("request", lambda request: request_urls.append(request.url))
        page.goto(path.as_uri())
        yield page
        browser.close()


def test_a_regressed_site_comes_first_and_is_open(page):
    assert page.title() == "Site health: 1 of 4 regressed"
    site = page.locator(".site").first
    expect(site.locator("h2")).to_have_text("worn.example product")
    expect(site.get_by_role("listitem")).to_have_text(
        "the fill rate of price fell from 100% to 2%."
    )


def test_a_trend_is_drawn_with_its_drop(page):
    trend = page.get_by_role("img", name="Fill rate: 100%, 100%, 2%")
    box, point = trend.bounding_box(), trend.locator("circle.bad").bounding_box()
    assert trend.locator("polyline").bounding_box()["height"] > 0.9 * box["height"]
    assert point["y"] > box["y"] + 0.7 * box["height"]


def test_a_healthy_site_opens_on_a_click(page):
    site = page.locator(".site", has_text="a.example")
    expect(site.locator(".fields")).to_be_hidden()
    site.locator("h2").click()
    expect(site.locator(".fields")).to_contain_text("100%")


def test_page_text_stays_text(page):
    values = page.locator(".site").first.locator(".values")
    expect(values.locator(".value").first).to_have_text(MARKUP)
    expect(values.get_by_role("link")).to_have_attribute("href", SAMPLES[1].url)
    expect(page.get_by_text("/saved/<b>pages")).to_be_visible()
    assert page.locator("img, b, script").count() == 0


def test_it_loads_no_other_file_and_fits_a_phone(page, request_urls):
    assert request_urls == [page.url]
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
