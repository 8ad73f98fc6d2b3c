"""Shops that each imitate the URL conventions of one shop platform.

They were written before the spider, which has since been corrected on them.
"""

import base64
import re
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import urlencode

from benchmarks.shops.base import (
    COLORS,
    NOT_FOUND,
    SIZES,
    Category,
    Product,
    Query,
    Shop,
    ShopResponse,
    paginate,
    render_details,
    render_document,
    render_link,
    render_list,
)

_NOFOLLOW = 'rel="nofollow"'


def _build_url(path: str, query: Query, **changes: object) -> str:
    parameters = {k: v for k, v in (query | changes).items() if v is not None}
    return f"{path}?{urlencode(parameters)}" if parameters else path


def _redirect_after_change(location: str) -> ShopResponse:
    return ShopResponse(status=302, location=location, changes_state=True)


def _render_pager(number: int, count: int, get_url: Callable[[int], str]) -> str:
    numbers = sorted({1, number - 1, number + 1, number + 2, count} - {number})
    links = [render_link(get_url(n), n) for n in numbers if 1 <= n <= count]
    if number < count:
        links.append(render_link(get_url(number + 1), "→", 'class="next"'))
    return render_list(links, "pagination")


def _render_card(product: Product, url: str, extra: str = "") -> str:
    image = f'<img src="/media/{product.id}.jpg" alt="">'
    return (
        f'<div class="card">{render_link(url, image)}'
        f"<h3>{render_link(url, product.name)}</h3><b>€{product.price}</b>{extra}</div>"
    )


def _sort_products(products: list[Product], order: str | None) -> list[Product]:
    if not order:
        return products
    by_price = "price" in order.lower()
    return sorted(
        products,
        key=lambda product: f"{product.price:04}" if by_price else product.name,
        reverse="desc" in order.lower(),
    )


class WooCommerceShop(Shop):
    """Dutch. Tags, cart and wishlist links, blog archives and an endless calendar."""

    def route(self, path: str, query: Query) -> ShopResponse:
        if "add-to-cart" in query or "add_to_wishlist" in query or "action" in query:
            return _redirect_after_change("/winkelwagen/")
        if match := re.fullmatch(r"/product/([^/]+)/", path):
            product = self.products_by_slug[match[1]]
            tags = (render_link(f"/product-tag/{tag}/", tag) for tag in product.tags)
            body = render_details(product) + render_list(tags, "tagged_as")
            body += self._render_grid(self.get_related(product), path)
            return ShopResponse(self._render_page(body, path), product=product)
        if match := re.fullmatch(
            r"(/winkel/|/product-(categorie|tag)/.*?([^/]+)/)(?:page/(\d+)/)?",
            re.sub(r"page/(\d+)/$", "", path),
        ):
            number = re.search(r"page/(\d+)/$", path)
            products = list(self.products.values())
            if match[2] == "tag":
                products = [p for p in products if match[3] in p.tags]
            elif match[2]:
                products = self.get_members(self.categories_by_slug[match[3]])
            return self._list(
                match[1], products, int(number[1]) if number else 1, query
            )
        if match := re.fullmatch(r"/agenda/(?:(\d+)-(\d+)/)?(\d+/)?", path):
            month = int(match[1] or 2027) * 12 + int(match[2] or 1) - 1
            urls = [
                f"/agenda/{m // 12}-{m % 12 + 1:02}/" for m in (month - 1, month + 1)
            ]
            urls += [f"/agenda/{month // 12}-{month % 12 + 1:02}/{d}/" for d in (3, 17)]
            body = render_list((render_link(url, url[8:]) for url in urls), "events")
        elif path == "/blog/":
            urls = [f"/2026/{n % 12 + 1:02}/{t}/" for n, t in enumerate(self.tags[:25])]
            urls += [f"/2026/{month:02}/" for month in range(1, 13)]
            body = render_list((render_link(url, "Lees meer") for url in urls), "posts")
        elif path.startswith("/2026/"):
            replies = (
                render_link(f"{path}?replytocom={n}", "Reageer", _NOFOLLOW)
                for n in range(3)
            )
            body = (
                f"<article><h1>{path}</h1></article>{render_list(replies, 'replies')}"
            )
        elif path == "/":
            body = self._render_grid(list(self.products.values())[:8], path)
        elif path in ("/winkelwagen/", "/mijn-account/", "/contact/", "/over-ons/"):
            body = render_link("/wp-login.php?action=logout&_wpnonce=5c1f", "Uitloggen")
        else:
            return NOT_FOUND
        return ShopResponse(self._render_page(body, path))

    def _list(
        self, base: str, products: list[Product], number: int, query: Query
    ) -> ShopResponse:
        colors = [color for color in query.get("filter_kleur", "").split(",") if color]
        products = [p for p in products if not colors or p.color in colors]
        products = _sort_products(products, query.get("orderby"))
        shown, count = paginate(products, number, 16)
        if number > count:
            return NOT_FOUND
        options = [
            render_link(
                _build_url(base, query, filter_kleur=",".join([*colors, color])),
                color,
                _NOFOLLOW,
            )
            for color in COLORS
            if color not in colors
        ] + [
            render_link(_build_url(base, query, orderby=order), order)
            for order in ("price", "price-desc", "title")
        ]
        pager = _render_pager(
            number, count, lambda n: _build_url(f"{base}page/{n}/", query)
        )
        body = render_list(options, "widget") + self._render_grid(shown, base) + pager
        canonical_url = base if number == 1 else f"{base}page/{number}/"
        return ShopResponse(self._render_page(body, canonical_url))

    def _render_grid(self, products: Iterable[Product], path: str) -> str:
        return "".join(
            _render_card(
                p,
                f"/product/{p.slug}/",
                render_link(
                    f"{path}?add-to-cart={p.id}",
                    "Toevoegen aan winkelwagen",
                    f'class="button add_to_cart_button" {_NOFOLLOW}',
                )
                + render_link(f"?add_to_wishlist={p.id}&_wpnonce=9e8d7c6b5a", "♡"),
            )
            for p in products
        )

    def _render_page(self, body: str, canonical_url: str) -> str:
        urls = [
            "/",
            "/winkel/",
            "/blog/",
            "/agenda/",
            "/winkelwagen/",
            "/mijn-account/",
        ]
        urls += [
            f"/product-categorie/{self.get_category_slugs(category)}/"
            for category in self.categories.values()
        ]
        menu = render_list((render_link(url, url.strip("/")) for url in urls), "menu")
        footer = render_link("/contact/", "Contact") + render_link("/over-ons/", "Over")
        return render_document(
            f"<nav>{menu}</nav><main>{body}</main><footer>{footer}</footer>",
            canonical_url,
        )


class ShopifyShop(Shop):
    """Products under each collection, tag paths, variants and a second locale."""

    def route(self, path: str, query: Query) -> ShopResponse:
        locale = "/fr" if path.startswith("/fr/") else ""
        path = path.removeprefix(locale)
        product = None
        canonical_path = path
        if path.startswith("/cart/") or path == "/account/logout":
            return _redirect_after_change("/cart")
        if match := re.fullmatch(r"(?:/collections/[^/]+)?(/products/([^/]+))", path):
            product, canonical_path = self.products_by_slug[match[2]], match[1]
            variants = (
                render_link(f"{locale}{path}?variant={product.id}0000{index}", size)
                for index, size in enumerate(SIZES)
            )
            body = render_details(product) + render_list(variants, "swatches")
            body += render_link(
                f"{locale}/collections/vendors?q={product.brand}", "More"
            )
            body += render_link(f"/cart/add?id={product.id}00000&quantity=1", "Buy now")
            body += "".join(
                _render_card(
                    p,
                    f"{locale}/products/{p.slug}?pr_prod_strat=copurchase"
                    f"&pr_rec_pid={p.id}&pr_ref_pid={product.id}&pr_seq=uniform",
                )
                for p in self.get_related(product)
            )
        elif match := re.fullmatch(r"/collections/([^/]+)(?:/([^/]+))?", path):
            body = self._render_collection(locale, match[1], match[2], query)
        elif path == "/":
            featured = list(self.products.values())[:8]
            body = "".join(
                _render_card(p, f"{locale}/products/{p.slug}") for p in featured
            )
        elif path.startswith(("/pages/", "/policies/", "/account", "/cart", "/search")):
            body = f"<h1>{path}</h1>"
        else:
            return NOT_FOUND
        paths = ["/", "/collections/all", "/cart", "/search", "/account/login"]
        paths += [f"/collections/{c.slug}" for c in self.categories.values()]
        menu = render_list((render_link(locale + p, p) for p in paths), "site-nav")
        paths = ["/pages/faq", "/pages/about", "/policies/refund", "/policies/privacy"]
        links = [render_link(locale + p, p) for p in paths]
        links += [render_link(path, "English"), render_link(f"/fr{path}", "Français")]
        head = (
            f'<link rel="alternate" hreflang="en" href="{canonical_path}">'
            f'<link rel="alternate" hreflang="fr" href="/fr{canonical_path}">'
        )
        footer = render_list(links, "links")
        html = render_document(
            f"<header>{menu}</header>{body}<footer>{footer}</footer>",
            locale + canonical_path,
            head,
        )
        return ShopResponse(html, product=product)

    def _render_collection(
        self, locale: str, handle: str, tag_path: str | None, query: Query
    ) -> str:
        products = list(self.products.values())
        if handle == "vendors":
            products = [p for p in products if p.brand == query["q"]]
        elif handle != "all":
            products = self.get_members(self.categories_by_slug[handle])
        tags = tag_path.split("+") if tag_path else []
        products = [p for p in products if set(tags) <= {p.color, p.size}]
        number = int(query.get("page", 1))
        shown, count = paginate(
            _sort_products(products, query.get("sort_by")), number, 24
        )
        base = f"{locale}/collections/{handle}"
        path = f"{base}/{tag_path}" if tag_path else base
        options = [
            render_link(f"{base}/{'+'.join([*tags, tag])}", tag)
            for tag in (*COLORS, *SIZES)
            if tag not in tags and handle != "vendors"
        ] + [
            render_link(_build_url(path, query, sort_by=order, page=None), order)
            for order in ("price-ascending", "price-descending", "title-ascending")
        ]
        return (
            render_list(options, "filters")
            + "".join(_render_card(p, f"{base}/products/{p.slug}") for p in shown)
            + _render_pager(number, count, lambda n: _build_url(path, query, page=n))
        )


class MagentoShop(Shop):
    """German. Products and categories are both `/slug.html`; layered navigation."""

    def route(self, path: str, query: Query) -> ShopResponse:
        if "/add/" in path or "/logout" in path:
            return _redirect_after_change("/checkout/cart/")
        slug = path.rpartition("/")[2].removesuffix(".html")
        encoded_path = base64.urlsafe_b64encode(path.encode()).decode()[:60]
        product = self.products_by_slug.get(slug)
        if product:
            body = render_details(product)
            body += render_link(f"/review/product/list/id/{product.id}/", "Bewertungen")
            body += render_link(f"/sendfriend/product/send/id/{product.id}/", "E-Mail")
            body += self._render_grid(self.get_related(product), encoded_path)
        elif slug in self.categories_by_slug:
            products = self.get_members(self.categories_by_slug[slug])
            body = self._render_listing(path, products, query, encoded_path)
        elif path == "/catalogsearch/result/":
            products = [p for p in self.products.values() if query["q"] in p.tags]
            body = self._render_listing(path, products, query, encoded_path)
        elif path == "/search/term/popular/":
            terms = (render_link(f"/catalogsearch/result/?q={t}", t) for t in self.tags)
            body = render_list(terms, "search-terms")
        elif path == "/":
            body = self._render_grid(list(self.products.values())[:6], encoded_path)
        elif re.match(r"/(review|sendfriend|customer|checkout|impressum|agb)", path):
            body = "<h1>Kundenkonto</h1><form><input type='password'></form>"
        else:
            return NOT_FOUND
        menu = [
            render_link(f"/{self.get_category_slugs(category)}.html", category.slug)
            for category in self.categories.values()
        ]
        links = [
            render_link(f"/customer/account/login/referer/{encoded_path}/", "Anmelden"),
            render_link("/checkout/cart/", "Warenkorb"),
            render_link("/search/term/popular/", "Suchbegriffe"),
            render_link("/impressum", "Impressum"),
            render_link("/agb", "AGB"),
        ]
        body = render_list(links, "links") + render_list(menu, "navigation") + body
        return ShopResponse(render_document(body), product=product)

    def _render_listing(
        self, path: str, products: list[Product], query: Query, encoded_path: str
    ) -> str:
        facets = {"farbe": COLORS, "groesse": SIZES, "hersteller": self.brands}
        selected = {facets[k][int(v)] for k, v in query.items() if k in facets}
        products = [p for p in products if selected <= {p.color, p.size, p.brand}]
        products = _sort_products(products, query.get("product_list_order"))
        number = int(query.get("p", 1))
        shown, count = paginate(products, number, int(query.get("limit", 12)))
        changes: list[dict[str, object]] = [
            {name: index}
            for name, values in facets.items()
            if name not in query
            for index in range(len(values))
        ]
        changes += [{"product_list_order": "price"}, {"product_list_order": "name"}]
        changes += [{"limit": 24}, {"limit": 36}, {"product_list_mode": "list"}]
        options = (
            render_link(
                _build_url(path, query, p=None, **change), next(iter(change.values()))
            )
            for change in changes
        )
        return (
            render_list(options, "filter-options")
            + self._render_grid(shown, encoded_path)
            + _render_pager(number, count, lambda n: _build_url(path, query, p=n))
        )

    def _render_grid(self, products: Iterable[Product], encoded_path: str) -> str:
        suffix = f"uenc/{encoded_path}/form_key/Xk29dLq0PzT4vB7n/"
        return "".join(
            _render_card(
                p,
                f"/{p.slug}.html",
                render_link(f"/checkout/cart/add/product/{p.id}/{suffix}", "Kaufen")
                + render_link(f"/wishlist/index/add/product/{p.id}/{suffix}", "Merken"),
            )
            for p in products
        )


class PrestaShop(Shop):
    """French. Numbered slugs, one URL for each combination, and a currency switch."""

    def route(self, path: str, query: Query) -> ShopResponse:
        if query.keys() & {"add", "mylogout", "SubmitCurrency"}:
            return _redirect_after_change("/fr/")
        if path == "/":
            return ShopResponse(status=302, location="/fr/")
        product, canonical_url = None, path
        if match := re.fullmatch(r"/fr/[^/]+/(\d+)-.*\.html", path):
            product = self.products[int(match[1])]
            canonical_url = self._get_url(product)
            body = render_details(product) + self._render_grid(
                self.get_related(product)
            )
            body += render_link(f"/fr/brand/{product.brand}", product.brand)
        elif match := re.fullmatch(r"/fr/(\d+)-.*", path):
            category = self.categories[int(match[1])]
            body = self._render_menu(self.get_children(category), "subcategories")
            body += self._render_listing(path, self.get_members(category), query)
        elif match := re.fullmatch(r"/fr/brand/(.*)", path):
            products = [p for p in self.products.values() if p.brand == match[1]]
            body = self._render_listing(path, products, query)
        elif path in ("/fr/promotions", "/fr/nouveaux-produits", "/fr/"):
            body = self._render_grid(
                list(self.products.values())[:: len(path) * 3][:12]
            )
        elif path.startswith(("/fr/content/", "/fr/connexion", "/fr/panier")):
            body = f"<h1>{path}</h1>"
        else:
            return NOT_FOUND
        links = [
            render_link(_build_url("/fr/connexion", {}, back=path), "Connexion"),
            render_link("/fr/?mylogout=", "Déconnexion"),
            render_link("/fr/panier?action=show", "Panier", _NOFOLLOW),
            render_link(f"{path}?SubmitCurrency=1&id_currency=2", "USD $", _NOFOLLOW),
            render_link("/fr/promotions", "Promotions"),
            render_link("/fr/nouveaux-produits", "Nouveaux produits"),
            *(render_link(f"/fr/content/{n}-page", f"Page {n}") for n in range(1, 6)),
        ]
        body = self._render_menu(self.roots, "top-menu") + body
        body += f"<footer>{render_list(links, 'links')}</footer>"
        return ShopResponse(render_document(body, canonical_url), product=product)

    def _get_url(self, product: Product, combination: str = "") -> str:
        category = self.get_primary_category(product)
        return f"/fr/{category.slug}/{product.id}{combination}-{product.slug}.html"

    def _render_menu(self, categories: Iterable[Category], class_name: str) -> str:
        links = (render_link(f"/fr/{c.id}-{c.slug}", c.slug) for c in categories)
        return render_list(links, class_name)

    def _render_listing(self, path: str, products: list[Product], query: Query) -> str:
        selected = [value for value in query.get("q", "").split("/") if value]
        products = [p for p in products if set(selected) <= {p.color, p.size}]
        number = int(query.get("page", 1))
        shown, count = paginate(
            _sort_products(products, query.get("order")), number, 12
        )
        options = [
            render_link(
                _build_url(path, query, page=None, q="/".join([*selected, value])),
                value,
            )
            for value in (*COLORS, *SIZES)
            if value not in selected
        ] + [
            render_link(_build_url(path, query, order=order), order, _NOFOLLOW)
            for order in ("product.price.asc", "product.price.desc", "product.name.asc")
        ]
        return (
            render_list(options, "facet")
            + self._render_grid(shown)
            + _render_pager(number, count, lambda n: _build_url(path, query, page=n))
        )

    def _render_grid(self, products: Iterable[Product]) -> str:
        return "".join(
            _render_card(
                p,
                self._get_url(p, f"-{p.id * 3}") + "#/taille-s",
                render_link(self._get_url(p, f"-{p.id * 3 + 1}"), "", 'class="color"')
                + render_link(
                    f"/fr/panier?add=1&id_product={p.id}&token=0f3a9c1e77b24d58",
                    "Ajouter au panier",
                ),
            )
            for p in products
        )


class OpenCartShop(Shop):
    """Polish. Every page is `index.php`; product URLs inherit the listing query."""

    def route(self, path: str, query: Query) -> ShopResponse:
        route = query.get("route", "common/home")
        if path not in ("/", "/index.php"):
            return NOT_FOUND
        if route in ("account/logout", "account/wishlist/add"):
            return _redirect_after_change("/")
        product, canonical_url = None, None
        products = list(self.products.values())
        if route == "product/product":
            product = self.products[int(query["product_id"])]
            canonical_url = self._get_url(route, product_id=product.id)
            brand_index = self.brands.index(product.brand)
            urls = [self._get_url("product/search", tag=tag) for tag in product.tags]
            urls += [
                self._get_url("product/manufacturer/info", manufacturer_id=brand_index),
                self._get_url("account/wishlist/add", product_id=product.id),
            ]
            body = render_details(product)
            body += render_list((render_link(url, "Więcej") for url in urls), "tags")
            body += self._render_grid(self.get_related(product), {})
        elif route == "product/category":
            category = self.categories[int(query["path"].rpartition("_")[2])]
            body = self._render_listing(self.get_members(category), query)
        elif route == "product/search":
            body = self._render_listing(
                [p for p in products if query["tag"] in p.tags], query
            )
        elif route == "product/manufacturer/info":
            brand = self.brands[int(query["manufacturer_id"])]
            body = self._render_listing(
                [p for p in products if p.brand == brand], query
            )
        elif route == "common/home":
            body = self._render_grid(products[:4], {})
        else:
            body = f"<h1>{route}</h1>"
        menu = [
            render_link(
                self._get_url(
                    "product/category",
                    path="_".join(str(c.id) for c in self.get_ancestry(category)),
                ),
                category.slug,
            )
            for category in self.categories.values()
        ]
        routes = ["account/login", "account/logout", "checkout/cart", "account/order"]
        urls = list(map(self._get_url, routes))
        urls += [self._get_url("information/information", id=n) for n in range(4)]
        footer = render_list((render_link(url, "Konto") for url in urls), "links")
        body = f"<nav>{render_list(menu, 'nav')}</nav>{body}<footer>{footer}</footer>"
        return ShopResponse(render_document(body, canonical_url), product=product)

    def _get_url(self, route: str, **parameters: object) -> str:
        return "/index.php?" + urlencode({"route": route} | parameters, safe="/")

    def _render_listing(self, products: list[Product], query: Query) -> str:
        order = query.get("sort", "") + query.get("order", "")
        number = int(query.get("page", 1))
        shown, count = paginate(
            _sort_products(products, order), number, int(query.get("limit", 15))
        )
        urls = [
            _build_url("/index.php", query, sort=key, order=direction, page=None)
            for key in ("pd.name", "p.price")
            for direction in ("ASC", "DESC")
        ] + [_build_url("/index.php", query, limit=n, page=None) for n in (25, 50, 100)]
        return (
            render_list((render_link(url, "Sortuj") for url in urls), "dropdown")
            + self._render_grid(shown, {k: v for k, v in query.items() if k != "route"})
            + _render_pager(
                number, count, lambda n: _build_url("/index.php", query, page=n)
            )
        )

    def _render_grid(self, products: Iterable[Product], context: Query) -> str:
        return "".join(
            _render_card(
                p, self._get_url("product/product", **context, product_id=p.id)
            )
            for p in products
        )


class OsCommerceShop(Shop):
    """Spanish. Table layout, no canonical links, and a new session id on each page."""

    def route(self, path: str, query: Query) -> ShopResponse:
        if "action" in query or path == "/logoff.php":
            return _redirect_after_change("/shopping_cart.php")
        query = query | {"osCsid": f"{self.rng.getrandbits(104):026x}"}
        session = {"osCsid": query["osCsid"]}
        product, urls, body = None, [], ""
        if path == "/product_info.php":
            product = self.products[int(query["products_id"])]
            body = render_details(product)
            for script in ("product_reviews", "tell_a_friend"):
                urls.append(_build_url(f"/{script}.php", query))
            urls.append(_build_url(path, query, action="notify"))
        elif path in ("/", "/index.php") and "cPath" in query:
            category = self.categories[int(query["cPath"].rpartition("_")[2])]
            urls = [
                _build_url(path, session, cPath=f"{category.id}_{child.id}")
                for child in self.get_children(category)
            ]
            if not urls:
                body = self._render_listing(path, self.get_members(category), query)
        elif path == "/products_new.php":
            body = self._render_listing(path, list(self.products.values()), query)
        elif path == "/product_reviews.php":
            urls = [_build_url("/product_reviews_write.php", query)]
        elif path in ("/tell_a_friend.php", "/product_reviews_write.php"):
            return ShopResponse(status=302, location=_build_url("/login.php", session))
        elif path not in ("/", "/index.php", "/login.php", "/shopping_cart.php"):
            return NOT_FOUND
        menu = [_build_url("/index.php", session, cPath=c.id) for c in self.roots]
        menu += [
            _build_url(f"/{script}.php", session)
            for script in ("index", "login", "logoff", "shopping_cart", "products_new")
        ]
        left, right = (
            "<br>".join(render_link(u, "Ver") for u in x) for x in (menu, urls)
        )
        body = f"<table><tr><td>{left}</td><td>{body}<p>{right}</p></td></tr></table>"
        return ShopResponse(render_document(body), product=product)

    def _render_listing(self, path: str, products: list[Product], query: Query) -> str:
        order = {"2a": "name", "2d": "name desc", "3a": "price", "3d": "price desc"}
        number = int(query.get("page", 1))
        products = _sort_products(products, order.get(query.get("sort", "")))
        shown, count = paginate(products, number, 20)
        context = {k: v for k, v in query.items() if k in ("cPath", "osCsid")}
        header = "".join(
            f"<td>{render_link(_build_url(path, query, page=1, sort=key), key)}</td>"
            for key in order
        )
        rows = ""
        for p in shown:
            url = _build_url("/product_info.php", context, products_id=p.id)
            cart_url = _build_url(path, query, action="buy_now", products_id=p.id)
            button = render_link(cart_url, '<img src="/b.gif" alt="Comprar ahora">')
            rows += f"<tr><td>{render_link(url, p.name)}</td><td>{button}</td></tr>"
        pager = _render_pager(number, count, lambda n: _build_url(path, query, page=n))
        return f"<table><tr>{header}</tr>{rows}</table>{pager}"


class BitrixShop(Shop):
    """Russian. Facets in the path, and a page past the last repeats the first."""

    def route(self, path: str, query: Query) -> ShopResponse:
        if "action" in query or "logout" in query:
            return _redirect_after_change("/personal/cart/")
        product = None
        if match := re.fullmatch(r"/catalog/(?:[^/]+/)+(\d+)/", path):
            product = self.products[int(match[1])]
            body = render_details(product) + self._render_grid(
                self.get_related(product)
            )
        elif match := re.fullmatch(
            r"(/catalog/(?:[^/]+/)??([^/]+)/)(?:filter/(.*)/apply/)?", path
        ):
            category = self.categories_by_slug[match[2]]
            body = self._render_section(category, match[1], match[3], query)
        elif path in ("/", "/catalog/"):
            body = self._render_menu(self.roots)
        elif path == "/news/":
            urls = [f"/news/{n}/" for n in range(1, 41)]
            body = render_list((render_link(url, "Подробнее") for url in urls), "news")
        elif path.startswith(("/news/", "/personal/", "/auth/", "/about/")):
            body = f"<h1>{path}</h1>"
        else:
            return NOT_FOUND
        links = [
            render_link("/catalog/", "Каталог"),
            render_link("/news/", "Новости"),
            render_link("/about/", "О магазине"),
            render_link("/personal/cart/", "Корзина"),
            render_link(_build_url("/auth/", {}, backurl=path), "Войти"),
            render_link(f"{path}?logout=yes", "Выйти"),
        ]
        html = render_document(render_list(links, "top") + body)
        return ShopResponse(html, product=product)

    def _render_menu(self, categories: Iterable[Category]) -> str:
        links = (
            render_link(f"/catalog/{self.get_category_slugs(c)}/", c.slug)
            for c in categories
        )
        return render_list(links, "sections")

    def _render_section(
        self, category: Category, base: str, filters: str | None, query: Query
    ) -> str:
        if children := self.get_children(category):
            return self._render_menu(children)
        selected = filters.split("/") if filters else []
        values = {facet.rpartition("-")[2] for facet in selected}
        products = [
            p for p in self.get_members(category) if values <= {p.color, p.size}
        ]
        products = _sort_products(products, query.get("sort"))
        number = int(query.get("PAGEN_1", 1))
        shown, count = paginate(products, number, 18)
        path = f"{base}filter/{filters}/apply/" if filters else base
        facets = [f"tsvet-is-{c}" for c in COLORS] + [f"razmer-is-{s}" for s in SIZES]
        options = [
            render_link(f"{base}filter/{'/'.join([*selected, facet])}/apply/", facet)
            for facet in facets
            if facet not in selected
        ] + [render_link(f"{path}?sort={key}", key) for key in ("PRICE", "NAME")]
        more_url = _build_url(path, query, PAGEN_1=number + 1)
        return (
            render_list(options, "smart-filter")
            + self._render_grid(shown or products[:18])
            + (render_link(more_url, "Показать ещё") if count > 1 else "")
        )

    def _render_grid(self, products: Iterable[Product]) -> str:
        cards = []
        for p in products:
            slugs = self.get_category_slugs(self.get_primary_category(p))
            url = f"/catalog/{slugs}/{p.id}/"
            button = render_link(f"{url}?action=ADD2BASKET&id={p.id}", "В корзину")
            cards.append(_render_card(p, url, button))
        return "".join(cards)


class ServletShop(Shop):
    """Japanese. Path session ids, offset pagination and a delivery calendar."""

    def route(self, path: str, query: Query) -> ShopResponse:
        path = path.partition(";")[0]
        session = f";jsessionid={self.rng.getrandbits(128):032X}"
        if path in ("/shop/cartAdd.do", "/shop/logout.do"):
            return _redirect_after_change("/shop/cart.do")
        product, body = None, ""
        if match := re.fullmatch(r"/shop/g/g(\d+)/", path):
            product = self.products[int(match[1])]
            body = render_details(product) + "".join(
                _render_card(p, f"/shop/g/g{p.id}/{session}?ref=g{product.id}")
                for p in self.get_related(product)
            )
            cart_url = f"/shop/cartAdd.do{session}?goods={product.id}"
            body += render_link(cart_url, "カートに入れる")
        elif match := re.fullmatch(r"/shop/c/c(\d+)/", path):
            products = self.get_members(self.categories[int(match[1])])
            products = _sort_products(products, query.get("narabi"))
            offset = int(query.get("start", 0))
            body = "".join(
                render_link(f"{path}{session}?narabi={key}", "並び替え")
                for key in ("price", "price_desc", "name")
            ) + "".join(
                _render_card(p, f"/shop/g/g{p.id}/{session}")
                for p in products[offset : offset + 20]
            )
            for text, start in (("前へ", offset - 20), ("次へ", offset + 20)):
                if 0 <= start < len(products):
                    url = _build_url(path + session, query, start=start)
                    body += render_link(url, text)
        elif path == "/shop/calendar.do":
            month = int(query.get("y", 2027)) * 12 + int(query.get("m", 1)) - 1
            body = "".join(
                render_link(f"{path}{session}?y={m // 12}&m={m % 12 + 1}", m % 12 + 1)
                for m in (month - 1, month + 1)
            )
        elif path not in ("/", "/shop/cart.do", "/shop/login.do"):
            return NOT_FOUND
        links = [render_link(f"/shop/c/c{c.id}/{session}", c.slug) for c in self.leaves]
        links += [
            render_link(f"/shop/calendar.do{session}", "営業日カレンダー"),
            render_link(f"/shop/cart.do{session}", "カート"),
            render_link(f"/shop/login.do{session}", "ログイン"),
            render_link(f"/shop/logout.do{session}", "ログアウト"),
        ]
        html = render_document(render_list(links, "side") + f"<div>{body}</div>")
        return ShopResponse(html, product=product)


def generate_platform_shops() -> Iterator[Shop]:
    """Each platform in three sizes."""
    for shop_class in (
        WooCommerceShop,
        ShopifyShop,
        MagentoShop,
        PrestaShop,
        OpenCartShop,
        OsCommerceShop,
        BitrixShop,
        ServletShop,
    ):
        for seed, product_count in enumerate((200, 400, 800)):
            yield shop_class(seed, product_count)
