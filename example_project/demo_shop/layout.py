"""The HTML that the shop's pages share: the document layout and book cards."""

from collections.abc import Iterable
from html import escape

from demo_shop.books import CATEGORIES, Book, slugify

SHOP_NAME = "Wren & Rushlight Books"


def get_category_path(category: str, page: int = 1) -> str:
    """Return the URL path of one page of a category's listing."""
    first = f"/category/{slugify(category)}"
    return first if page == 1 else f"{first}/page-{page}"


def render_link(path: str, text: str) -> str:
    return f'<a href="{path}">{escape(text)}</a>'


def render_cards(books: Iterable[Book]) -> str:
    """Return a grid of books, each with its title, authors and price."""
    entries = "".join(
        f"""
<li class="card">
  <h3 class="card-title">{render_link(book.path, book.title)}</h3>
  <p class="card-author">by {escape(", ".join(book.author))}</p>
  <p class="card-price">${book.price} <small>{book.binding}</small></p>
</li>"""
        for book in books
    )
    return f'<ul class="grid">{entries}\n</ul>'


def render_document(title: str, main: str) -> str:
    """Return a whole document: `main` between the shop's header and footer."""
    menu = "".join(
        f"<li>{render_link(get_category_path(name), name)}</li>" for name in CATEGORIES
    )
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)} | {escape(SHOP_NAME)}</title>
<link rel="stylesheet" href="/style.css">
</head>
<body>
<p class="banner">Free delivery on orders over $35.00</p>
<header class="masthead">
  <div class="logo">{render_link("/", SHOP_NAME)}</div>
  <nav><ul>{menu}<li><a href="/basket">Basket (0)</a></li></ul></nav>
</header>
<main>
{main}
</main>
<footer>
  <ul>
    <li><a href="/about">About us</a></li>
    <li><a href="/gift-cards">Gift cards</a></li>
    <li><a href="/opening-hours.txt">Opening hours</a></li>
  </ul>
  <p>&copy; 2025 {escape(SHOP_NAME)}. A fictional shop: nothing here is for sale.</p>
</footer>
</body>
</html>
"""
