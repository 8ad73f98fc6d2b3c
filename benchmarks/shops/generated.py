"""The development shops: each seed combines URL schemes, traps and a language."""

import random
import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urlencode

from benchmarks.shops.base import (
    COLORS,
    NOT_FOUND,
    SIZES,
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


class Language(NamedTuple):
    product: str
    category: str
    page: str
    sort: str
    next_text: str
    cart_path: str
    cart_text: str
    logout_path: str
    logout_text: str


# The spider has no cart words for the last three, so only structure identifies them.
_LANGUAGES = [
    Language(*line.split("|"))
    for line in (
        "product|category|page|sort|Next|cart/add|Add to cart|logout|Log out",
        "artikel|rubrik|seite|folge|Weiter|korb/neu|In den Korb|abmelden|Abmelden",
        "produit|rayon|page|tri|Suivant|panier/ajout|Acheter|quitter|Déconnexion",
        "producto|seccion|pagina|orden|Siguiente|cesta/poner|Añadir|salir|Salir",
        "товар|раздел|стр|порядок|Далее|корзина/положить|В корзину|выход|Выйти",
        "shohin|bunrui|p|jun|次へ|kago/ireru|カートに入れる|owari|ログアウト",
        "cynnyrch|adran|tud|trefn|Nesaf|basged/rhoi|Prynu|logout|Allgofnodi",
        "bidhaa|aina|ukurasa|panga|Mbele|kikapu/weka|Nunua|signout|Ondoka",
        "vara|flokkur|sida|rod|Næsta|karfa/setja|Setja í körfu|logoff|Útskrá",
    )
]
# The URLs of a product and of a listing.
_URL_SCHEMES = [
    ("/{product}/{slug}", "/{category}/{slug}"),
    ("/{slug}", "/{slug}"),
    ("/{slug}.html", "/{slug}.html"),
    ("/{parents}{slug}/", "/{parents}{slug}/"),
    ("/shop/{id}", "/shop/{slug}"),
    ("/{product}/{id}/{slug}", "/{category}/{id}/{slug}"),
    ("/{category}/{parents}{id}-{slug}", "/{category}/{parents}{slug}"),
    ("/{product}.php?id={id}", "/{category}.php?id={id}"),
    ("/?view={product}&id={id}", "/?view={category}&id={id}"),
]


class Listing(NamedTuple):
    id: int
    slug: str
    parents: str
    products: list[Product]
    children: tuple[int, ...] = ()


class GeneratedShop(Shop):
    """Links are registered as they are rendered, so any URL scheme can be routed."""

    def __init__(self, seed: int, product_count: int | None = None) -> None:
        rng = random.Random(seed)
        size = rng.choice((150, 200, 300, 400, 600))
        super().__init__(seed, product_count or size)
        self._language = rng.choice(_LANGUAGES)
        self._product_url, self._listing_url = _URL_SCHEMES[seed % len(_URL_SCHEMES)]
        self._page_size = rng.choice((10, 12, 20, 24, 36))
        self._pagination = rng.choice(("query", "query", "path", "offset"))
        self._pager = rng.choice(("all", "window", "next", "endless"))
        self._has_path_facets = rng.random() < 0.3
        self._has_classes = rng.random() < 0.7
        self._has_canonical = rng.random() < 0.5
        self._has_session = rng.random() < 0.2
        self._has_tracking = rng.random() < 0.4
        self._has_variants = rng.random() < 0.4
        self._has_full_menu = rng.random() < 0.5
        self._has_query_cart = rng.random() < 0.4
        self._related_count = rng.choice((0, 2, 4, 6))
        self._sidebar_count = rng.choice((0, 0, 3))
        self._information_paths = [
            f"/{self.generate_word()}" for _ in range(rng.randint(3, 12))
        ]
        self._listings = self._build_listings(rng.random() < 0.5, rng.random() < 0.5)
        self._routes: dict[str, Product | Listing] = {}
        self._session_id = ""
        self._product_list = list(self.products.values())

    def _build_listings(
        self, has_full_roots: bool, has_brands: bool
    ) -> dict[int, Listing]:
        listings = []
        for category in self.categories.values():
            children = tuple(child.id for child in self.get_children(category))
            products = self.get_members(category)
            if children and not has_full_roots:
                products = products[:3]
            parents = self.get_category_slugs(category).removesuffix(category.slug)
            listings.append(
                Listing(category.id, category.slug, parents, products, children)
            )
        for index, brand in enumerate(self.brands if has_brands else ()):
            products = [p for p in self.products.values() if p.brand == brand]
            listings.append(Listing(70 + index, brand, "", products))
        return {listing.id: listing for listing in listings}

    def route(self, path: str, query: Query) -> ShopResponse:
        language = self._language
        self._session_id = f"{self.rng.getrandbits(64):016x}"
        cart_parameter = language.cart_path.partition("/")[2]
        if cart_parameter in query or path.startswith(
            (f"/{language.cart_path}/", f"/user/{language.logout_path}")
        ):
            return ShopResponse(status=302, location="/", changes_state=True)
        path, options = self._split_options(path, query)
        identity: Query = {
            name: query[name] for name in ("view", "id") if name in query
        }
        target = self._routes.get(self._join(path, identity))
        if isinstance(target, Product):
            return self._render_product(target, self._join(path, identity))
        if isinstance(target, Listing):
            body = self._render_listing(target, path, identity, options)
        elif path == "/" and not identity:
            body = self._render_grid(self._product_list[:6], None, "featured")
        elif match := re.fullmatch(r"/when/(\d+)/(\d+)(/\d+)?", path):
            month = int(match[1]) * 12 + int(match[2]) - 1
            paths = [f"/when/{m // 12}/{m % 12 + 1}" for m in (month - 1, month + 1)]
            paths += [f"/when/{match[1]}/{match[2]}/{day}" for day in range(1, 29)]
            body = self._render_links({p: p.rpartition("/")[2] for p in paths}, "days")
        elif path == "/find":
            terms = (f"{query.get('w', '')} {tag}".strip() for tag in self.tags[:5])
            links = {self._join(path, {"w": term}): term for term in terms}
            matches = random.Random(query.get("w", "")).sample(self._product_list, 8)
            body = self._render_links(links, "terms")
            body += self._render_grid(matches, None, "grid")
        elif path == "/user/in" or path in self._information_paths:
            body = f"<h1>{path}</h1>"
        else:
            return NOT_FOUND
        return ShopResponse(self._render_page(body, path))

    def _split_options(self, path: str, query: Query) -> tuple[str, Query]:
        """Separates the page number, facets and sort order from the page's identity."""
        options = {k: v for k, v in query.items() if k not in ("view", "id", "s")}
        options.pop("via", None)
        names = f"{self._language.page}|color|size|brand"
        while match := re.search(f"/({names})-([a-z0-9]+)$", path):
            options[match[1]], path = match[2], path[: match.start()]
        return path, options

    def _join(self, path: str, query: Query) -> str:
        return f"{path}?{urlencode(query, safe='/')}" if query else path

    def _add_parameters(self, url: str, **parameters: object) -> str:
        return f"{url}{'&' if '?' in url else '?'}{urlencode(parameters)}"

    def _register(self, target: Product | Listing, parents: str) -> str:
        scheme = self._product_url if isinstance(target, Product) else self._listing_url
        url = scheme.format(
            **self._language._asdict(), id=target.id, slug=target.slug, parents=parents
        )
        path, _, query = url.partition("?")
        parameters = dict(pair.split("=") for pair in query.split("&") if pair)
        url = self._join(path, parameters)
        self._routes[url] = target
        return url

    def _get_product_url(self, product: Product, listing: Listing | None = None) -> str:
        listing = listing or self._listings[product.category_ids[0]]
        return self._register(product, f"{listing.parents}{listing.slug}/")

    def _render_link(self, url: str, text: object) -> str:
        if self._has_session:
            url = self._add_parameters(url, s=self._session_id)
        return render_link(url, text)

    def _render_links(self, texts: dict[str, str], class_name: str) -> str:
        links = (self._render_link(url, text) for url, text in texts.items())
        return render_list(links, class_name if self._has_classes else "")

    def _render_menu(self, listing_ids: Iterable[int], class_name: str) -> str:
        listings = map(self._listings.__getitem__, listing_ids)
        texts = {self._register(x, x.parents): x.slug for x in listings}
        return self._render_links(texts, class_name)

    def _render_cart_link(self, product: Product, url: str) -> str:
        if self._has_query_cart:
            name = self._language.cart_path.partition("/")[2]
            url = self._add_parameters(url, **{name: product.id})
        else:
            url = f"/{self._language.cart_path}/{product.id}"
        return self._render_link(url, self._language.cart_text)

    def _render_grid(
        self, products: Iterable[Product], listing: Listing | None, class_name: str
    ) -> str:
        cards = []
        for index, product in enumerate(products):
            url = link_url = self._get_product_url(product, listing)
            if self._has_tracking:
                origin = listing.slug if listing else class_name
                link_url = self._add_parameters(url, via=f"{origin}.{index}")
            cards.append(
                f"{self._render_link(link_url, product.name)} €{product.price} "
                + self._render_cart_link(product, url)
            )
        return render_list(cards, class_name if self._has_classes else "")

    def _render_product(self, product: Product, url: str) -> ShopResponse:
        body = render_details(product) + self._render_cart_link(product, url)
        if self._has_variants:
            variants = {self._add_parameters(url, option=size): size for size in SIZES}
            body += self._render_links(variants, "options")
        body += self._render_menu(product.category_ids, "breadcrumb")
        related = self.get_related(product, self._related_count)
        body += self._render_grid(related, None, "related")
        canonical_url = self._get_product_url(product) if self._has_canonical else None
        return ShopResponse(
            self._render_page(body, url, canonical_url), product=product
        )

    def _render_listing(
        self, listing: Listing, path: str, identity: Query, options: Query
    ) -> str:
        language = self._language

        def get_url(**changes: object) -> str:
            url_path, query = path, dict(identity)
            for name, value in (options | changes).items():
                is_segment = (
                    self._pagination == "path"
                    if name == language.page
                    else self._has_path_facets and name != language.sort
                )
                if value is None:
                    continue
                if is_segment and not identity and not path.endswith((".html", "/")):
                    url_path += f"/{name}-{value}"
                else:
                    query[name] = str(value)
            return self._join(url_path, query)

        facets = {"color": COLORS, "size": SIZES, "brand": self.brands[:6]}
        selected = {value for name, value in options.items() if name in facets}
        products = [
            p for p in listing.products if selected <= {p.color, p.size, p.brand}
        ]
        if order := options.get(language.sort):
            products.sort(key=lambda p: f"{p.price:04}" if "p" in order else p.name)
            products = products[::-1] if order.endswith("-") else products
        step = self._page_size if self._pagination == "offset" else 0
        value = int(options.get(language.page, 0 if step else 1))
        number = value // step + 1 if step else value
        shown, count = paginate(products, number, self._page_size)
        numbers = {
            "all": range(1, count + 1),
            "window": range(max(number - 2, 1), min(number + 2, count) + 1),
        }.get(self._pager, ())
        page_texts = {n: str(n) for n in numbers if n != number}
        if not numbers and (number < count or self._pager == "endless"):
            page_texts[number + 1] = language.next_text
        pager = {
            get_url(**{language.page: (n - 1) * step if step else n}): text
            for n, text in page_texts.items()
        }
        choices = facets | {language.sort: ("p", "p-", "n", "n-")}
        refinements = {
            get_url(**{name: value, language.page: None}): value
            for name, values in choices.items()
            for value in values
        }
        return (
            f"<h1>{listing.slug}</h1>"
            + self._render_menu(listing.children, "children")
            + self._render_links(refinements, "refine")
            + self._render_grid(shown, listing, "grid")
            + self._render_links(pager, "pager")
        )

    def _render_page(self, body: str, path: str, canonical: str | None = None) -> str:
        menu_ids = (
            self.categories if self._has_full_menu else (c.id for c in self.roots)
        )
        links = {path: path[1:] for path in self._information_paths} | {
            "/": "⌂",
            "/when/2027/1": "2027",
            "/find": "🔍",
            self._join("/user/in", {"back": path}): "👤",
            f"/user/{self._language.logout_path}": self._language.logout_text,
        }
        brand_ids = sorted(self._listings.keys() - self.categories.keys())
        sidebar = self.rng.sample(self._product_list, self._sidebar_count)
        return render_document(
            f"<div>{self._render_menu(menu_ids, 'menu')}</div><div>{body}</div>"
            f"<div>{self._render_grid(sidebar, None, 'sidebar')}"
            f"{self._render_menu(brand_ids, 'brands')}"
            f"{self._render_links(links, 'footer')}</div>",
            canonical,
        )
