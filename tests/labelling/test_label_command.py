"""`scrapy structor-label` in Chromium, over the pages that a crawl has stored."""

import csv
import re
import shutil
import signal
import socket
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from demo_shop import FIELDS
from playwright.sync_api import expect, sync_playwright

from scrapy_structor.labels.reader import is_non_detail, read_rows
from scrapy_structor.storage.checkpoint import Checkpoint
from scrapy_structor.verticals import load_vertical
from tests.crawl.test_playwright import CHROMIUM, FLAGS
from tests.support.crawling import (
    BOOKS,
    PAGES,
    PATHS,
    MockResponse,
    run_crawl,
    run_scrapy,
    serve_pages,
    start_scrapy,
)

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="no chromium on PATH")

COMPLETE = [path for path in PATHS if all(BOOKS[path].get_expected_item().values())]
NO_ISBN = next(path for path in PATHS if not BOOKS[path].isbn_13)
STORED, UNSEEN = [*COMPLETE[:6], NO_ISBN], COMPLETE[6:8]
MODEL_TIMEOUT = 120_000  # milliseconds, for the model on a busy machine
expect.set_options(timeout=30_000)

# Every URL in it is on the test's own server, which logs each request.
UNTRUSTED = """<html><head><title>Salt</title>
<meta http-equiv="refresh" content="0; url=SITE/refresh">
<meta property="og:publisher" content="Hidden House">
<link rel="stylesheet" href="/style.css"><link rel="prefetch" href="SITE/prefetch">
<style>body { background: url(SITE/background.png) }</style>
<script src="SITE/script.js"></script><script>top.document.title = "ran"</script>
</head><body onload="fetch('SITE/onload')">
<img src="SITE/cover.png" onerror="fetch('SITE/onerror')">
<iframe src="SITE/frame"></iframe><object data="SITE/object"></object>
<video poster="SITE/poster"></video><svg><image href="SITE/svg"/></svg>
<form action="SITE/form"><button>Buy</button></form><a href="SITE/link">Home</a>
<h1>The <i>Salt</i> Road</h1>
<p><span>Ann Roe</span>, <span>Bo Li</span></p><div>With <b>Cy Doe</b></div>
<p>📚 Printed for Birch Press in Leeds</p><p>June 29, 2010</p>
<p>=SUM(A1:A9)</p><p>&lt;img src=SITE/text&gt; here</p>
<p style="display: none" data-node="0">Folded away</p>
</body></html>"""
# Evaluated in the parent, since the frame runs no script.
POINTS_IN_TEXT = """([node, offsets]) => offsets.map((offset) => {
    const frame = document.getElementById("frame"), page = frame.contentDocument;
    const range = page.createRange();
    range.setStart(page.querySelector(`[data-node="${node}"]`).firstChild, offset);
    const [inner, outer] = [range, frame].map((node) => node.getBoundingClientRect());
    return [outer.x + inner.x, outer.y + inner.y + inner.height / 2];
})"""
INITIAL_LABELS = (
    "\ufeffMy books\r\n"
    "URL;File;Title;# note\r\n"
    "SITE/untrusted;saved/untrusted.html;;keep me\r\n"
    "http://library.test/anthology;saved/anthology.html;;\r\n"
)
AUTHORS = [
    f"{first_name} {surname}"
    for first_name in ("Ann", "Bo")
    for surname in ("Roe", "Li", "Doe", "Kim", "Berg", "Silva", "Novak")
]
AUTHOR_ROWS = "".join(f"<tr><td>{name.replace(' ', '<td>')}" for name in AUTHORS)
ANTHOLOGY = (
    f"<h1>Salt Stories</h1><p>First printed on June 29, 2006</p><table>{AUTHOR_ROWS}"
    f"</table>{'<p>A paragraph that makes the page longer than the window.' * 60}"
)


@pytest.fixture(scope="module")
def server(module_directory):
    request_log = []
    pages = PAGES | {
        "/style.css": MockResponse("h1 { color: red }", media_type="text/css")
    }
    with serve_pages(pages, request_log=request_log) as site:
        run_crawl(module_directory, [site + path for path in STORED])
        (module_directory / "saved").mkdir()
        untrusted = UNTRUSTED.replace("SITE", site)
        (module_directory / "saved" / "untrusted.html").write_text(untrusted, "utf-8")
        (module_directory / "saved" / "anthology.html").write_text(ANTHOLOGY, "utf-8")
        labels, initial_labels = (
            module_directory / "labels.csv",
            INITIAL_LABELS.replace("SITE", site).encode(),
        )
        labels.write_bytes(initial_labels)
        arguments = "structor-label", "labels.csv", "--no-browser"
        with start_scrapy(module_directory, *arguments) as process:
            line = next(line for line in process.stderr if "Labelling" in line)
            url = re.search(r"http://\S+", line)[0]
            yield SimpleNamespace(
                url=url,
                site=site,
                request_log=request_log,
                labels=labels,
                initial_labels=initial_labels,
            )
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.stderr.read()
            assert process.wait() == 0


@pytest.fixture(scope="module")
def tab(server):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        tab = browser.new_page(viewport={"width": 1280, "height": 720})
        tab.goto(server.url)
        tab.locator("#fields li").first.wait_for(timeout=MODEL_TIMEOUT)
        tab.locator("#progress").wait_for(state="hidden", timeout=MODEL_TIMEOUT)
        yield tab
        browser.close()


class User:
    def __init__(self, tab, server):
        self.tab, self.server = tab, server
        self.frame = tab.frame_locator("#frame")

    def wait_until_idle(self):
        self.tab.locator("body[aria-busy=false]").wait_for()

    def press(self, *keys):
        for key in keys:
            self.tab.keyboard.press(key)
        self.wait_until_idle()

    def open_page(self, path):
        self.tab.locator(f'#page-list button[title$="{path}"]').click()
        self.wait_until_idle()

    def click(self, text, **options):
        self.frame.get_by_text(text, exact=True).first.click(**options)

    def drag(self, text, start, end):
        """Over part of a text, given in UTF-16 units."""
        node = self.frame.get_by_text(text, exact=True).get_attribute("data-node")
        first, last = self.tab.evaluate(POINTS_IN_TEXT, [node, [start, end]])
        # Playwright's own drag waits for a timer, which such a frame never fires.
        mouse = self.tab.context.new_cdp_session(self.tab)
        for event_type, (x, y) in (
            ("Pressed", first),
            ("Moved", last),
            ("Released", last),
        ):
            event = {"type": f"mouse{event_type}", "button": "left", "clickCount": 1}
            mouse.send("Input.dispatchMouseEvent", event | {"x": x, "y": y})

    def get_field(self, name):
        return self.tab.locator(f"#fields [data-field={name}]")

    def get_highlights(self, name):
        return self.frame.locator(f"s-highlight[data-field={name}]")

    def expect_entries(self, name, *entries):
        """The panel shows an entry only after it is saved."""
        expect(self.get_field(name).locator(".value span")).to_have_text(list(entries))
        self.wait_until_idle()

    def type_value(self, text):
        """Into the active field's input, without submitting it."""
        self.press("e")
        self.tab.locator("#fields input").fill(text)

    def get_entries(self, name):
        return self.get_field(name).locator(".value span").all_text_contents()

    def get_labelled_paths(self):
        return [path for path, row in self.rows.items() if row["Title"]]

    @property
    def path(self):
        return urlsplit(self.tab.locator("#url").text_content()).path

    @property
    def rows(self):
        lines = self.server.labels.read_text("utf-8-sig").splitlines()[1:]
        rows = csv.DictReader(lines, delimiter=";")
        return {urlsplit(row["URL"]).path: row for row in rows}


@pytest.fixture
def user(tab, server):
    """Resets the labels file, as another program could."""
    server.labels.write_bytes(server.initial_labels)
    server.request_log.clear()
    tab.goto(server.url)
    user = User(tab, server)
    user.wait_until_idle()
    yield user
    assert tab.page_errors() == []


def test_values_are_highlighted_and_enter_accepts_them(user, module_directory):
    path, book = STORED[0], BOOKS[STORED[0]]
    user.open_page(path)
    expect(user.get_highlights("title")).to_have_text(book.title)
    expect(user.get_highlights("author")).to_have_text(list(book.author))
    user.expect_entries("publication_date", book.publication_date)
    expect(user.get_field("title").locator("em")).to_have_text(re.compile(r"\d+%"))

    user.press("Enter")
    row = user.rows[path]
    assert (row["Title"], row["author"]) == (book.title, " | ".join(book.author))
    assert (module_directory / row["File"]).read_text("utf-8-sig") == PAGES[path]
    assert user.rows["/untrusted"]["# note"] == "keep me"
    assert user.path != path

    user.press("u")
    assert user.path == path
    assert path not in user.rows


def test_field_that_is_always_empty_is_active_first(user):
    overview = user.tab.request.get(f"{user.server.url}api/overview").json()
    for page in overview["pages"]:
        page["cells"]["title"] |= {"value": "", "confidence": None}
    user.tab.route(
        "**/api/overview", lambda route: route.fulfill(json=overview), times=1
    )
    user.tab.reload()
    expect(user.tab.locator("#prompt b")).to_have_text("title")


def test_table_marks_an_outlier_and_links_to_it(user):
    user.open_page(STORED[0])
    user.press("t")
    row = user.tab.locator("#table tr", has_text=BOOKS[NO_ISBN].title)
    cell = row.locator("td").nth(FIELDS.index("isbn_13"))
    expect(cell).to_have_class("outlier")
    cell.click()
    expect(user.get_field("isbn_13")).to_have_attribute("aria-current", "true")
    assert user.path == NO_ISBN


def test_nodes_substrings_and_properties_can_be_picked(user):
    user.open_page("/untrusted")
    user.press("1")
    user.click("The")
    user.expect_entries("title", "The")
    user.click("Road", modifiers=["Shift"])
    user.expect_entries("title", "The Salt Road")

    user.press("2")
    user.click("Bo Li")
    user.expect_entries("author", "Ann Roe", "Bo Li")
    user.click("Cy Doe", modifiers=["Shift"])
    user.expect_entries("author", "Ann Roe", "Bo Li", "Cy Doe")
    user.click("Bo Li", modifiers=["Shift"])
    user.expect_entries("author", "Ann Roe", "Cy Doe")

    user.press("3", "x", "4")
    user.drag("📚 Printed for Birch Press in Leeds", 16, 24)  # "irch Pre"
    user.expect_entries("publisher", "Birch Press")
    expect(user.get_highlights("publisher")).to_have_text("Birch Press")
    user.click("Hidden House")
    user.expect_entries("publisher", "Hidden House")
    user.click("=SUM(A1:A9)")
    user.expect_entries("publisher", "=SUM(A1:A9)")

    user.press("5")
    user.click("Home")
    expect(user.tab.locator("#message")).to_contain_text("'Home' is not a date")
    user.press("e")
    user.tab.keyboard.insert_text("2010-06-29")
    user.press("Enter")
    expect(user.get_highlights("publication_date")).to_have_text("June 29, 2010")
    assert user.rows["/untrusted"] == {
        "URL": f"{user.server.site}/untrusted",
        "File": "saved/untrusted.html",
        "Title": "The Salt Road",
        "# note": "keep me",
        "author": "Ann Roe | Cy Doe",
        "isbn_13": "(none)",
        "publisher": "'=SUM(A1:A9)",
        "publication_date": "2010-06-29",
    }


def test_non_detail_page_is_saved_in_training_format(user):
    user.open_page("/untrusted")
    user.press("n")
    row, _ = read_rows(user.server.labels, load_vertical("book"), [])
    assert is_non_detail(row.texts, load_vertical("book"))

    user.open_page("/untrusted")
    user.press("1")
    user.click("Home")
    user.expect_entries("title", "Home")
    assert user.rows["/untrusted"]["author"] == ""


def test_page_runs_no_script_and_loads_styles_only_on_request(user):
    user.open_page("/untrusted")
    expect(user.frame.get_by_text("Folded away")).to_be_visible()
    user.press("1")
    user.click("Buy")
    user.expect_entries("title", "Buy")
    user.click("Home")
    user.expect_entries("title", "Home")
    text = f"<img src={user.server.site}/text> here"
    user.click(text)
    user.expect_entries("title", text)
    assert user.server.request_log == []

    user.tab.get_by_label("Load styles and images").check()
    expect(user.frame.locator("h1")).to_have_css("color", "rgb(255, 0, 0)")
    user.wait_until_idle()
    loaded = {path for path, _ in user.server.request_log}
    assert loaded == {"/style.css", "/cover.png", "/background.png"}
    assert user.tab.title() != "ran"


@pytest.mark.parametrize(
    ("method", "headers", "status"),
    [
        ("GET", {}, 200),
        ("GET", {"Host": "localhost:PORT"}, 200),
        ("GET", {"Host": "shop.example:PORT"}, 403),
        ("GET", {"Origin": "http://shop.example"}, 403),
        ("GET", {"Sec-Fetch-Site": "same-site"}, 403),
        ("POST", {"Origin": "http://127.0.0.1:PORT"}, 200),
        ("POST", {"Origin": "http://127.0.0.1:1"}, 403),
        ("POST", {"Origin": "null"}, 403),
        ("POST", {}, 403),
    ],
)
def test_other_hosts_and_origins_are_refused(server, method, headers, status):
    address = urlsplit(server.url)
    assert address.hostname == "127.0.0.1"
    connection = HTTPConnection(address.netloc)
    connection.request(
        method,
        "/api/overview" if method == "GET" else "/api/training/stop",
        headers={k: v.replace("PORT", str(address.port)) for k, v in headers.items()},
    )
    assert connection.getresponse().status == status
    connection.close()


def test_label_missing_from_the_page_is_reported(user):
    user.server.labels.write_bytes(
        user.server.initial_labels.replace(b";;", b";Pepper;")
    )
    user.open_page("/untrusted")
    expect(user.get_field("title")).to_contain_text("'Pepper' is not on the page")


def test_correction_of_case_or_punctuation_is_shown_as_saved(user):
    user.open_page(path := STORED[0])
    user.press("1")
    [title] = user.get_entries("title")
    for text in title.upper(), f"{title}!":
        user.type_value(text)
        user.press("Enter")
        assert user.get_entries("title") == [text] == [user.rows[path]["Title"]]
        expect(user.get_field("title")).to_have_class("corrected")
    user.type_value(title)
    user.press("Enter")
    expect(user.get_field("title")).to_have_class("confirmed")


def test_edited_value_is_saved_before_the_next_action(user):
    book = BOOKS[path := STORED[0]]
    user.open_page(path)
    user.press("4")
    user.type_value("Not on this page")
    user.tab.locator("#accept").click()
    user.wait_until_idle()
    expect(user.tab.locator("#message")).to_contain_text("is not on the page")
    expect(user.tab.locator("#fields input")).to_have_value("Not on this page")
    assert (user.path, user.get_labelled_paths()) == (path, [])

    user.tab.locator("#fields input").fill(book.binding)
    user.get_field("isbn_13").locator("h3").click()
    user.expect_entries("publisher", book.binding)
    user.type_value("")
    user.tab.locator("#accept").click()
    user.wait_until_idle()
    row = user.rows[path]
    assert (row["publisher"], row["isbn_13"]) == (book.binding, "(none)")
    assert user.path != path


def test_stale_values_are_not_accepted(user):
    user.open_page("/anthology")
    edited = user.server.initial_labels.replace(
        b"anthology.html;", b"anthology.html;Salt"
    )
    user.server.labels.write_bytes(edited)
    user.press("Enter")
    expect(user.tab.locator("#message")).to_contain_text("have changed")
    assert user.get_entries("title") == ["Salt"]
    assert user.server.labels.read_bytes() == edited


@pytest.mark.parametrize("button", ["#accept", "#non-detail"])
def test_double_click_labels_one_page(user, button):
    user.open_page(STORED[0])
    user.tab.locator(button).hover()
    for click_count in 1, 2:  # the next page is open before the second click
        user.tab.mouse.down(click_count=click_count)
        user.tab.mouse.up(click_count=click_count)
        user.wait_until_idle()
    assert user.get_labelled_paths() == [STORED[0]]


def test_keys_do_not_change_a_loading_page(user):
    user.open_page(STORED[0])
    user.press("1")
    routes = []
    user.tab.route("**/view/*", lambda route: routes.append(route), times=1)
    with user.tab.expect_request("**/view/*"):
        user.tab.keyboard.press("Enter")
    for key in "x", "Enter", "n":
        user.tab.keyboard.press(key)
    routes[0].continue_()
    user.wait_until_idle()
    assert user.get_labelled_paths() == [STORED[0]]


def test_double_press_labels_one_page(user):
    user.open_page(STORED[0])
    user.tab.evaluate("performance.now = () => 0")
    user.press("Enter")
    user.press("Enter")
    assert user.get_labelled_paths() == [STORED[0]]
    user.tab.evaluate("performance.now = () => 1000")
    user.press("Enter")
    assert len(user.get_labelled_paths()) == 2


def test_shift_click_removes_and_restores_a_table_row(user):
    user.open_page("/anthology")
    user.press("2")
    user.click("Ann")
    user.expect_entries("author", *AUTHORS)
    user.click("Doe", modifiers=["Shift"])
    user.wait_until_idle()
    remaining = [name for name in AUTHORS if name != "Ann Doe"]
    assert user.get_entries("author") == remaining
    expect(user.get_highlights("author")).to_have_text(" ".join(remaining).split())
    user.click("Doe", modifiers=["Shift"])
    user.expect_entries("author", *AUTHORS)
    assert user.rows["/anthology"]["author"] == " | ".join(AUTHORS)


def test_drag_over_part_of_a_date_takes_the_date(user):
    user.open_page("/anthology")
    user.press("5", "x")
    user.drag("First printed on June 29, 2006", 26, 30)
    user.wait_until_idle()
    assert user.get_entries("publication_date") == ["2006-06-29"]
    user.type_value("2006")
    user.press("Enter")
    expect(user.tab.locator("#message")).to_contain_text("part of 'June 29, 2006'")


def test_active_field_and_its_entries_are_in_view(user):
    user.open_page("/anthology")
    user.press("2")
    user.click("Ann")
    user.expect_entries("author", *AUTHORS)
    expect(user.get_field("author").locator("h3")).to_contain_text("14 entries")
    expect(user.get_field("author").locator(".value span").last).to_be_in_viewport()
    for key, name in ("5", "publication_date"), ("ArrowDown", "title"):
        user.press(key)
        expect(user.get_field(name)).to_be_in_viewport(ratio=0.99)


def test_keys_scroll_the_page(user):
    user.open_page("/anthology")
    heading = user.frame.locator("h1")
    for down, up in ("PageDown", "PageUp"), ("Space", "Shift+Space"), ("End", "Home"):
        user.press(down)
        expect(heading).not_to_be_in_viewport()
        user.press(up)
        expect(heading).to_be_in_viewport()


def test_controls_keep_the_keyboard_focus(user):
    menu = user.tab.locator("#site")
    menu.focus()
    for site in "127.0.0.1", "library.test":
        user.press("ArrowDown")
        expect(menu).to_be_focused()
        expect(menu).to_have_value(site)
    assert user.path == "/anthology"
    for control in "#page-list button", "#load-styles":
        user.tab.locator(control).focus()
        user.press("Space")
        user.press("Space")
        expect(user.tab.locator(control)).to_be_focused()
    user.press("Escape", "Enter")
    assert user.get_labelled_paths() == ["/anthology"]


def test_enter_after_training_accepts_the_page(user):
    user.open_page(STORED[0])
    user.press("Enter")
    user.open_page(STORED[1])
    user.tab.locator("#train").focus()
    user.press("Enter")
    user.tab.locator("#stop-training").focus()
    user.press("Enter")
    expect(user.tab.locator("#training")).to_contain_text("Training was stopped")
    user.press("Enter")
    expect(user.tab.locator("#training")).to_be_hidden()
    user.press("Enter")
    expect(user.tab.locator("#last-training")).to_have_text("Last training")
    assert user.get_labelled_paths() == STORED[:2]


def test_stored_pages_are_described_as_a_sample(user):
    expect(user.tab.locator("nav")).to_contain_text("A sample of the crawled pages")


def test_clearing_labels_removes_only_the_added_rows(user):
    for path in STORED[0], "/untrusted", "/anthology":
        user.open_page(path)
        user.press("1", "x")
        user.tab.locator("#clear").click()
        user.wait_until_idle()
    assert user.server.labels.read_bytes() == user.server.initial_labels
    user.press("u", "u", "u", "u", "u")
    assert user.get_labelled_paths() == [STORED[0]]


def test_three_corrected_pages_fix_the_next_crawl(user, module_directory, tmp_path):
    """The binding is the publisher, which no model would guess."""
    user.open_page(STORED[0])
    user.press("4")
    for _ in range(3):
        user.click(binding := BOOKS[user.path].binding)
        user.expect_entries("publisher", binding)
        user.press("Enter")

    dialog = user.tab.locator("#training")
    user.tab.locator("#train").click()
    dialog.locator("#stop-training").click()
    expect(dialog).to_contain_text("No model was written")
    assert not list(module_directory.glob("*labels-model*"))
    user.press("Escape")

    shutil.rmtree(module_directory / ".scrapy" / "structor")  # the copies are enough
    user.tab.locator("#train").click()
    expect(dialog.locator("progress")).to_be_visible()
    dialog.locator("#changes").wait_for(timeout=MODEL_TIMEOUT)
    for book in map(BOOKS.get, STORED):
        change = dialog.locator("tr", has_text=book.title)
        expect(change).to_contain_text(f"publisher{book.publisher}{book.binding}")

    settings = {}
    exec(dialog.locator("code").text_content(), {}, settings)
    run = run_crawl(tmp_path, [user.server.site + path for path in UNSEEN], **settings)
    for path in UNSEEN:
        expected = BOOKS[path].get_expected_item() | {"publisher": BOOKS[path].binding}
        assert {name: run.items_by_path[path][name] for name in FIELDS} == expected


def test_directory_of_pages_and_port_in_use(tmp_path):
    (tmp_path / "pages").mkdir()
    for number, path in enumerate(STORED):
        (tmp_path / "pages" / f"{number}.html").write_text(PAGES[path], "utf-8")
    shutil.copytree(Checkpoint.find().directory, tmp_path / "new-model")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = "--limit=2", f"--port={listener.getsockname()[1]}"
        arguments = "structor-label", "new.jsonl", "pages", *options
        run = run_scrapy(tmp_path, *arguments, status=1, STRUCTOR_VERTICAL="book")
    assert f"Of {len(STORED)} pages, 2 are offered" in run.log
    assert "new-model is not in use" in run.log
    assert "Give --port another" in run.log
    assert not (tmp_path / "new.jsonl").exists()


def test_missing_vertical_is_reported_outside_a_project(tmp_path):
    run = run_scrapy(tmp_path, "structor-label", "labels.csv", status=1)
    assert "add -s STRUCTOR_VERTICAL=" in run.log
