"""The catalog and the responses that all benchmark shops share."""

import json
import random
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from urllib.parse import parse_qsl, unquote, urlsplit

COLORS = ("red", "blue", "green", "black", "white", "grey")
SIZES = ("s", "m", "l", "xl")
_SYLLABLES = [consonant + vowel for consonant in "bdfklmnprstv" for vowel in "aeiou"]

type Query = dict[str, str]


@dataclass(frozen=True)
class Product:
    id: int
    name: str
    slug: str
    price: int
    brand: str
    color: str
    size: str
    tags: tuple[str, ...]
    category_ids: tuple[int, ...]  # the first is the primary category


@dataclass(frozen=True)
class Category:
    id: int
    slug: str
    parent_id: int | None


@dataclass(frozen=True)
class ShopResponse:
    html: str = ""
    status: int = 200
    location: str | None = None
    product: Product | None = None  # the ground truth of a detail page
    changes_state: bool = False  # a crawler must never request it


NOT_FOUND = ShopResponse("<html><body><h1>404</h1></body></html>", 404)


class Shop(ABC):
    """A two-level category tree, whose leaves have a skewed number of products."""

    def __init__(self, seed: int, product_count: int) -> None:
        self.name = f"{type(self).__name__}-{seed}"
        self.rng = rng = random.Random(self.name)
        self._words: set[str] = set()
        self.categories: dict[int, Category] = {}
        leaf_count = max(product_count // rng.randint(25, 70), 2)
        self.roots = [self._add_category(None) for _ in range(max(leaf_count // 3, 2))]
        self.leaves = [
            self._add_category(self.roots[index % len(self.roots)].id)
            for index in range(leaf_count)
        ]
        self.brands = [self.generate_word() for _ in range(rng.randint(5, 20))]
        self.tags = [self.generate_word() for _ in range(product_count // 6 + 1)]
        weights = [rng.random() ** 2 + 0.05 for _ in self.leaves]
        self.products: dict[int, Product] = {}
        for product_id in rng.sample(
            range(100, 100 + 9 * product_count), product_count
        ):
            words = [self.generate_word() for _ in range(rng.randint(1, 4))]
            leaves = rng.choices(self.leaves, weights, k=rng.choice((1, 1, 1, 2)))
            self.products[product_id] = Product(
                product_id,
                " ".join(words).title(),
                "-".join(words),
                rng.randint(5, 400),
                rng.choice(self.brands),
                rng.choice(COLORS),
                rng.choice(SIZES),
                tuple(rng.sample(self.tags, min(2, len(self.tags)))),
                tuple(dict.fromkeys(leaf.id for leaf in leaves)),
            )
        self.products_by_slug = {p.slug: p for p in self.products.values()}
        self.categories_by_slug = {c.slug: c for c in self.categories.values()}
        self._members: dict[int, dict[int, Product]] = {c: {} for c in self.categories}
        for product in self.products.values():
            for category_id in product.category_ids:
                for ancestor in self.get_ancestry(self.categories[category_id]):
                    self._members[ancestor.id][product.id] = product

    @abstractmethod
    def route(self, path: str, query: Query) -> ShopResponse: ...

    def get_response(self, url: str) -> ShopResponse:
        parts = urlsplit(url)
        query = dict(parse_qsl(parts.query, keep_blank_values=True))
        try:
            return self.route(unquote(parts.path) or "/", query)
        except LookupError, ValueError:
            return NOT_FOUND

    def generate_word(self) -> str:
        while True:
            word = "".join(self.rng.choices(_SYLLABLES, k=self.rng.randint(2, 4)))
            if word not in self._words:
                self._words.add(word)
                return word

    def get_members(self, category: Category) -> list[Product]:
        return list(self._members[category.id].values())

    def get_children(self, category: Category) -> list[Category]:
        return [leaf for leaf in self.leaves if leaf.parent_id == category.id]

    def get_ancestry(self, category: Category) -> list[Category]:
        if category.parent_id is None:
            return [category]
        return [self.categories[category.parent_id], category]

    def get_category_slugs(self, category: Category) -> str:
        return "/".join(ancestor.slug for ancestor in self.get_ancestry(category))

    def get_primary_category(self, product: Product) -> Category:
        return self.categories[product.category_ids[0]]

    def get_related(self, product: Product, count: int = 4) -> list[Product]:
        members = self.get_members(self.get_primary_category(product))[:30]
        return random.Random(product.id).sample(members, min(count, len(members)))

    def _add_category(self, parent_id: int | None) -> Category:
        slug = "-".join(self.generate_word() for _ in range(self.rng.randint(1, 2)))
        category = Category(len(self.categories) + 3, slug, parent_id)
        self.categories[category.id] = category
        return category


def paginate(
    products: list[Product], page_number: int, page_size: int
) -> tuple[list[Product], int]:
    """Returns the products of one page, and the page count."""
    start = (page_number - 1) * page_size
    return products[start : start + page_size], max(-(-len(products) // page_size), 1)


def render_link(url: str, text: object, attributes: str = "") -> str:
    return f'<a href="{escape(url)}" {attributes}>{text}</a>'


def render_list(links: Iterable[str], class_name: str) -> str:
    entries = "".join(f"<li>{link}</li>" for link in links)
    return f'<ul class="{class_name}">{entries}</ul>'


def render_details(product: Product) -> str:
    structured_data = {
        "@context": "https://schema.org",
        "@type": "Product",
        "name": product.name,
        "sku": f"SKU-{product.id}",
        "brand": product.brand.title(),
        "offers": {"price": f"{product.price}.00", "priceCurrency": "EUR"},
    }
    return (
        f'<div class="product"><h1>{product.name}</h1>'
        f'<img class="photo" src="/media/{product.id}.jpg" alt="{product.name}">'
        f'<p class="price">€{product.price}.00</p>'
        f'<p>SKU: <span class="sku">SKU-{product.id}</span></p>'
        f'<p>Brand: <span class="brand">{product.brand.title()}</span></p>'
        '<p class="stock">In stock</p><button>Add to cart</button></div>'
        f'<script type="application/ld+json">{json.dumps(structured_data)}</script>'
    )


def render_document(body: str, canonical_url: str | None = None, head: str = "") -> str:
    if canonical_url:
        head += f'<link rel="canonical" href="{escape(canonical_url)}">'
    return f"<html><head><title>Shop</title>{head}</head><body>{body}</body></html>"
