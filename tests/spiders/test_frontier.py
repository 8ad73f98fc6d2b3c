"""The frontier, without a network or a model."""

from contextlib import closing

import lxml.html
import pytest

from benchmarks.discovery import simulate_crawl
from benchmarks.shops.generated import GeneratedShop
from scrapy_structor.spiders.database import FrontierDatabase, Outcome
from scrapy_structor.spiders.frontier import Frontier
from scrapy_structor.spiders.link_classes import INITIAL_FAILURE_BUDGET

ORIGIN = "https://shop.example"


@pytest.fixture
def frontier():
    with closing(FrontierDatabase()) as database:
        frontier = Frontier(database, "shop.example")
        frontier.add_start_url(f"{ORIGIN}/")
        yield frontier


def render_links(*paths):
    return "".join(f'<a href="{path}">Link {path}</a>' for path in paths)


def crawl_site(frontier, get_page):
    """`get_page` gives a path's HTML and item. Returns requested and emitted paths."""
    requested, emitted = [], []
    while request := frontier.pop_request():
        requested.append(path := request.url.removeprefix(ORIGIN))
        html, item = get_page(path)
        frontier.add_page(request.url, lxml.html.document_fromstring(html or "<p>"))
        if item is None:
            frontier.record_outcome(request.url, Outcome.NO_ITEM)
        elif frontier.record_item(request.url, item):
            emitted.append(path)
    return requested, emitted


@pytest.mark.parametrize("seed", [1, 5, 8])
def test_a_shop_with_traps_gives_its_products_in_few_requests(seed):
    result = simulate_crawl(GeneratedShop(seed, product_count=200))
    assert result.recall >= 0.99
    assert result.requests_per_item <= 1.5
    assert (result.duplicate_count, result.action_count) == (0, 0)


def test_an_endless_site_without_items_is_abandoned(frontier):
    requested, _ = crawl_site(
        frontier, lambda path: (render_links(*(f"{path}{c}/" for c in "abc")), None)
    )
    assert 10 < len(requested) <= INITIAL_FAILURE_BUDGET


def test_the_pattern_that_gives_items_is_requested_first(frontier):
    products = [f"/p/item{chr(97 + n)}" for n in range(20)]
    home = render_links(*(f"/blog/post{chr(97 + n)}" for n in range(20)), *products)

    def get_page(path):
        return home if path == "/" else "", {"name": path} if path in products else None

    requested, _ = crawl_site(frontier, get_page)
    assert set(products) <= set(requested[:23])


@pytest.mark.parametrize(
    ("link", "is_followed"),
    [
        ('<a href="/?add-to-cart=5">5</a>', False),
        ('<a href="/index.php?route=account/logout">x</a>', False),
        ('<a href="/cart/clear">x</a>', False),
        ('<a href="/koszyk/dodaj/5">x</a>', False),
        ('<a href="/x/5">In den Warenkorb</a>', False),
        ('<a href="/x/5">ログアウト</a>', False),
        ('<a href="/x?_wpnonce=a1">x</a>', False),
        ('<a href="/x" data-method="delete">x</a>', False),
        ('<a href="/x" rel="nofollow">x</a>', False),
        ('<a href="/switch?to=EUR&back=%2F">EUR</a>', False),
        ('<a href="/index.php?route=common/currency/set&code=EUR">x</a>', False),
        ('<a href="/?currency=EUR">EUR</a>', False),
        ('<a href="/account/login">x</a><a href="/cart/">x</a>', False),
        ('<a href="/shoes?currency=EUR">Shoes</a>', True),
        ('<a href="/store/switch">Switch</a>', True),
        ('<a href="/manual.PDF">x</a>', False),
        ('<a href="https://shop.example:8443/x">x</a>', False),
        ('<a href="https://other.example/x">x</a>', False),
        ('<a href="http://[">x</a><a href="mailto:a@shop.example">x</a>', False),
        ('<a href="http://www.shop.example/x">x</a>', True),
        ('<a href="/wicker-basket">Basket</a>', True),
        ('<a href="/basket/golf-cart">Golf cart</a>', True),
        ('<a href="/annonces/update?annonce=1">Annonce</a>', True),
        ('<a href="/add-on-cable">Add-on cable</a>', True),
        ('<a href="/?page=2" rel="nofollow">2</a>', True),
    ],
)
def test_only_safe_links_on_the_site_are_followed(frontier, link, is_followed):
    requested, _ = crawl_site(frontier, lambda path: (link * (path == "/"), None))
    assert len(requested) == 1 + is_followed


def test_buttons_in_an_unknown_language_are_recognized_by_position(frontier):
    def render_button(name):
        return f'<a href="/kikapu/weka/{name}">Nunua</a>'

    def get_page(path):
        if path == "/":
            cards = (
                render_links(f"/b/{name}") + render_button(name) for name in "abcd"
            )
            return "".join(f"<li>{card}</li>" for card in cards), None
        return render_button(path[-1]), {"name": path}

    requested, _ = crawl_site(frontier, get_page)
    assert sorted(requested) == ["/", "/b/a", "/b/b", "/b/c", "/b/d"]


def test_a_menu_that_repeats_its_labels_is_followed(frontier):
    menu = "".join(
        f'<h3>{render_links(f"/{name}")}</h3><a href="/sale/{name}">Sale</a>'
        for name in ("men", "women")
    )
    requested, _ = crawl_site(frontier, lambda path: (menu, None))
    assert {"/sale/men", "/sale/women"} <= set(requested)


def test_a_redirect_may_return_to_an_earlier_url_of_its_chain(frontier):
    home_url, cookie_url = frontier.pop_request().url, f"{ORIGIN}/set-cookie"
    assert frontier.redirect_request(home_url, cookie_url)
    assert frontier.redirect_request(cookie_url, home_url)
    assert frontier.find_pending_url() == home_url


def describe_page(path, name="Tee", canonical_path=None, **values):
    head = f'<link rel="canonical" href="{canonical_path}">' if canonical_path else ""
    return path, (head, {"url": ORIGIN + path, "name": name, **values})


@pytest.mark.parametrize(
    ("first", "second", "item_count"),
    [
        pytest.param(
            describe_page("/men/tee", breadcrumbs=["Men"], price=5),
            describe_page("/sale/tee", breadcrumbs=["Sale"], price=5),
            1,
            id="category paths",
        ),
        pytest.param(
            describe_page("/p/tee", sku="S", price=5),
            describe_page("/p/tee?variant=2", sku="L", price=6),
            1,
            id="variant parameter",
        ),
        pytest.param(
            describe_page("/p/tee", "Tee", "/p/tee"),
            describe_page("/p/tee?color=red", "Red tee", "/p/tee"),
            1,
            id="variant with its own name",
        ),
        pytest.param(
            describe_page("/p/tee", canonical_path="/p/tee"),
            describe_page("/i/17", canonical_path="/p/tee"),
            1,
            id="canonical link",
        ),
        pytest.param(
            describe_page("/p/tee", sku="T1"),
            describe_page("/i/17", sku="T1"),
            1,
            id="identifier",
        ),
        pytest.param(
            describe_page("/tee", "Tee", sku="T1", image_url="1.jpg", price=5),
            describe_page("/de/hemd", "Hemd", sku="T1", image_url="1.jpg", price=5),
            1,
            id="translation",
        ),
        pytest.param(
            describe_page("/men/tee", sku="M"),
            describe_page("/women/tee", sku="W"),
            2,
            id="same name and slug",
        ),
        pytest.param(
            describe_page("/p/1/tee", price=5),
            describe_page("/p/2/tee", price=5),
            2,
            id="same values, other id",
        ),
        pytest.param(
            describe_page("/men/tee", "Tee", "/men"),
            describe_page("/men/cap", "Cap", "/men"),
            2,
            id="canonical link to the category",
        ),
        pytest.param(
            describe_page("/p/tee", "Tee", sku="SHOP"),
            describe_page("/p/cap", "Cap", sku="SHOP"),
            2,
            id="constant identifier",
        ),
    ],
)
def test_one_record_gives_one_item(frontier, first, second, item_count):
    """Each pair follows two ordinary products, with exact canonical links."""
    others = [
        describe_page(f"/p/{name}", name, f"/p/{name}") for name in ("hat", "bag")
    ]
    results = []
    for path, (head, item) in (*others, first, second):
        frontier.add_start_url(url := ORIGIN + path)
        while frontier.pop_request():
            pass
        frontier.add_page(url, lxml.html.document_fromstring(f"{head}<p>"))
        results.append(frontier.record_item(url, item))
    assert sum(results) == len(others) + item_count


def test_equal_names_with_different_query_ids_are_different_records(frontier):
    paths = [f"/item.php?cat={number // 2}&id={number}" for number in range(8)]
    pages = dict(describe_page(path, price=n) for n, path in enumerate(paths))
    pages["/"] = render_links(*paths), None
    _, emitted = crawl_site(frontier, pages.get)
    assert sorted(emitted) == paths


def add_listing(pages, path, slugs, prefix="/p", images="", footer=""):
    """Adds a listing and its products to `pages`."""
    cards = (
        f'<a href="{prefix}/{slug}"><img src="/{images}{slug}.jpg"></a>'
        for slug in slugs
    )
    pages[path] = f"<main>{''.join(cards)}</main>{footer}", None
    for slug in slugs:
        pages[f"{prefix}/{slug}"] = "", {"name": slug, "image_url": images + slug}


def generate_slugs(name, count=12):
    return [f"{name}-{chr(97 + index)}" for index in range(count)]


@pytest.mark.parametrize("full_name", ["cups", "pots", "pans", "jars"])
def test_a_subcategory_is_found_among_subsets_of_its_parent(frontier, full_name):
    names, own_slugs = ("cups", "pots", "pans", "jars"), generate_slugs("own")
    pages = {"/": (render_links("/kitchen"), None)}
    menu = render_links(*(f"/kitchen/{name}" for name in names))
    add_listing(pages, "/kitchen", own_slugs, footer=menu)
    for name in names:
        add_listing(pages, f"/kitchen/{name}", own_slugs[:3])
    path = f"/kitchen/{full_name}"
    add_listing(
        pages, path, generate_slugs("first"), footer=render_links(f"{path}?page=2")
    )
    add_listing(pages, f"{path}?page=2", generate_slugs("second"))
    _, emitted = crawl_site(frontier, pages.get)
    assert len(emitted) == 36


def test_a_product_that_shares_its_slug_is_found_among_aliases(frontier):
    slugs = generate_slugs("tee", 24)
    pages = {"/": (render_links("/men", "/sale"), None)}
    add_listing(pages, "/men", slugs, "/men")
    add_listing(pages, "/sale", slugs, "/sale", footer=render_links("/women"))
    add_listing(pages, "/women", slugs[:2], "/women", images="women/")
    requested, emitted = crawl_site(frontier, pages.get)
    assert len(emitted) == 26
    assert len(requested) < 36


@pytest.mark.parametrize(
    ("suffix", "first_number"), [("?page=", 1), ("/page/", 1), ("?page=", 0)]
)
def test_the_first_page_of_a_listing_is_requested_once(frontier, suffix, first_number):
    paths = [f"/hats{suffix}{first_number + index}" for index in range(3)]
    pager = "".join(f'<a href="{path}">{n}</a>' for n, path in enumerate(paths, 1))
    pages = {"/": (render_links("/hats"), None)}
    for path, name in zip(paths, ("red", "blue", "green"), strict=True):
        add_listing(pages, path, generate_slugs(name), footer=pager)
    pages["/hats"] = pages[paths[0]]
    requested, emitted = crawl_site(frontier, pages.get)
    assert len(emitted) == 36
    assert paths[0] not in requested


def test_canonical_links_that_drop_the_id_merge_nothing(frontier):
    paths = [f"/product.php?id={number}" for number in range(1, 9)]
    pages = dict(describe_page(path, path, "/product.php") for path in paths)
    pages["/"] = render_links(*paths), None
    _, emitted = crawl_site(frontier, pages.get)
    assert sorted(emitted) == paths


def test_listing_items_continue_only_while_they_have_new_products(frontier):
    def get_page(path):
        links = render_links(
            *(f"{path.partition('?')[0]}?order={len(path)}{c}" for c in "abc")
        )
        return links, {"products": [{"name": name} for name in "xyz"]}

    _, emitted = crawl_site(frontier, get_page)
    assert emitted == ["/"]


def test_a_stale_sitemap_does_not_hide_linked_products(frontier):
    sitemap_url = f"{ORIGIN}/sitemap.xml"
    frontier.add_sitemap_url(sitemap_url)
    assert {frontier.pop_request().url for _ in range(2)} == {f"{ORIGIN}/", sitemap_url}
    products = [f"/p/{number}" for number in range(20)]
    deleted = [f"/p/{number}" for number in range(100, 1100)]
    frontier.add_sitemap_entries(sitemap_url, [(ORIGIN + p, False) for p in deleted])
    frontier.record_outcome(sitemap_url, Outcome.SKIPPED)
    frontier.add_page(
        f"{ORIGIN}/", lxml.html.document_fromstring(render_links(*products))
    )
    frontier.record_outcome(f"{ORIGIN}/", Outcome.NO_ITEM)
    requested, emitted = crawl_site(
        frontier, lambda path: ("", {"name": path} if path in products else None)
    )
    assert sorted(emitted) == sorted(products)
    assert len(requested) < 50
