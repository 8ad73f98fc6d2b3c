"""Proposing an override, and saving it from the labelling page in Chromium."""

import csv
import io
import json
import re
import signal
import tomllib

import pytest
from playwright.sync_api import expect, sync_playwright

from scrapy_structor import Extractor
from scrapy_structor.dom.page import Page
from scrapy_structor.labelling.inspector import PageInspector
from scrapy_structor.labelling.overrides import OverrideTester
from scrapy_structor.labelling.page_state import PageState
from scrapy_structor.labelling.prediction_job import Prediction
from scrapy_structor.labelling.samples import Sample
from scrapy_structor.verticals import load_vertical
from tests.crawl.test_playwright import CHROMIUM, FLAGS
from tests.support.articles import ADVERT, build_article, get_body
from tests.support.crawling import make_project, read_log_until, start_scrapy
from tests.support.labelling import save_page, write_labels

PRODUCT = load_vertical("product")
COMMENTED_TOML = """# Corrections, reviewed monthly.
["news.example"]  # the harbour paper
date_published = { disabled = true }  # it shows the crawl's date
"""


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("sku", "<p>Intro</p><p class=meta><span class=code>{}</span></p>"),
        ("sku", "<table>{row}<tr><th>Code<td>{}</table>"),
        ("sku", "<ul><li>Cast iron{item}<li>Item no.: {} (new)</ul>"),
        ("sku", "<p>Pan</p><p><b>Code:</b> {} <i>new</i></p>"),
        ("sku", '<p>Pan</p><meta itemprop=sku content="{}">'),
        (
            "sku",
            "<script type=application/ld+json>"
            '{{"@type":"Product","sku":"{}"}}</script>',
        ),
        ("breadcrumbs", "<ol class=trail><li>Home<li>{}<li>Pans<li>Skillet</ol>"),
        (
            "description",
            "<div class=text><p>{}</p><aside>Sign up</aside><p>Pans</p></div>",
        ),
    ],
)
def test_proposed_selector_gives_the_value_on_another_page(name, template):
    [spec] = [spec for spec in PRODUCT.fields if spec.name == name]

    def get_texts(code):
        if spec.is_long_text:
            return [f"{code}\nPans"]
        return [code, "Pans"] if spec.is_list else [code]

    def build_state(code, labels, **parts):
        page = Page(f"https://shop.example/{code}", template.format(code, **parts))
        return PageState(Sample(page), PRODUCT, labels, Prediction({}))

    first = build_state("AB-1", {name: get_texts("AB-1")}, row="", item="")
    second = build_state("CD-22", {}, row="<tr><th>Size<td>XL", item="<li>Size: XL")
    tester = OverrideTester(first, [second], spec)
    entry = tester.propose_selector(PageInspector(first.sample.page))
    assert list(tester.preview_entry(entry)[second].texts) == get_texts("CD-22"), entry


@pytest.fixture(scope="module")
def tab(module_directory):
    make_project(
        module_directory,
        STRUCTOR_VERTICAL="article",
        STRUCTOR_ALLOW="/",
        STRUCTOR_OVERRIDES="overrides.toml",
    )
    (module_directory / "overrides.toml").write_text(COMMENTED_TOML)
    pages = [build_article(number, ADVERT) for number in range(3)]
    rows = [
        {"url": p.url, "file": save_page(module_directory, p.url, p.html)}
        for p in pages
    ]
    write_labels(module_directory / "labels.csv", rows)
    arguments = "structor-label", "labels.csv", "--no-browser"
    with (
        start_scrapy(module_directory, *arguments) as process,
        sync_playwright() as api,
    ):
        browser = api.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        tab = browser.new_page()
        tab.set_default_timeout(
            120_000
        )  # milliseconds, for the model on a busy machine
        tab.goto(re.search(r"http://\S+", read_log_until(process, "Labelling"))[0])
        tab.locator("#fields li").first.wait_for()
        tab.locator("#progress").wait_for(state="hidden")
        tab.locator('#page-list button[title$="/0"]').click()
        wait_until_idle(tab)
        yield tab
        assert tab.page_errors() == []
        browser.close()
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()


def wait_until_idle(tab):
    tab.locator("body[aria-busy=false]").wait_for()


def press_key(tab, key):
    tab.keyboard.press(key)
    wait_until_idle(tab)


def save_dialog(tab):
    tab.get_by_role("button", name="Save", exact=True).click()
    tab.locator("#override").wait_for(state="hidden")
    wait_until_idle(tab)
    tab.locator("#progress").wait_for(state="hidden")


@pytest.mark.skipif(CHROMIUM is None, reason="no chromium on PATH")
def test_picked_container_is_saved_as_a_selector(tab, module_directory):
    frame, path = tab.frame_locator("#frame"), module_directory / "overrides.toml"
    press_key(tab, "4")
    frame.locator("div:has(> h2)").click(position={"x": 1, "y": 1})
    wait_until_idle(tab)
    frame.get_by_text("Subscribe today").click(modifiers=["Shift"])
    wait_until_idle(tab)
    assert tab.locator("#fields [data-field=body] .value").text_content() == get_body(0)
    expect(frame.locator("s-highlight[data-field=body]")).to_have_count(4)

    press_key(tab, "o")
    expect(tab.locator("#override-status")).to_contain_text("on 3 of 3 pages")
    save_dialog(tab)
    assert path.read_text().startswith(COMMENTED_TOML)
    expect(tab.locator("#fields [data-field=body]")).to_have_class("confirmed")

    page = build_article(7, ADVERT)
    with Extractor("article", overrides=path, allow="/", evidence=True) as extractor:
        [item] = extractor.extract([(page.url, page.html)])
    assert item.body == get_body(7)
    assert "story" in json.dumps(item.evidence["body"]["override"])


@pytest.mark.skipif(CHROMIUM is None, reason="no chromium on PATH")
def test_constant_is_validated_saved_and_removed(tab, module_directory):
    path = module_directory / "overrides.toml"
    before = path.read_text()
    press_key(tab, "2")
    press_key(tab, "o")
    tab.locator("#override-type").select_option("css")
    tab.locator("#override-query").fill("p >")
    tab.get_by_role("button", name="Save", exact=True).click()
    expect(tab.locator("#override-status")).to_contain_text("author: invalid css")
    assert path.read_text() == before

    tab.locator("#override-type").select_option("value")
    tab.locator("#override-query").fill('News "Desk" | Ann Roe')
    save_dialog(tab)
    entry = tomllib.loads(path.read_text())["news.example"]["author"]
    assert entry == {"value": ['News "Desk"', "Ann Roe"]}
    values = tab.locator("#fields [data-field=author] .value span")
    expect(values).to_have_text(entry["value"])
    press_key(tab, "Enter")
    [row, *_] = csv.DictReader(
        io.StringIO((module_directory / "labels.csv").read_text())
    )
    assert (row["headline"], row.get("author")) == ("Pier 0 is closed", None)

    press_key(tab, "o")
    tab.locator("#remove-override").click()
    expect(tab.locator("#message")).to_contain_text("Removed the override of author")
    assert path.read_text() == before
