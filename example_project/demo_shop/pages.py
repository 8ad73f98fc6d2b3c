"""The whole site: home page, listings, the about page and every book."""

import math
from collections.abc import Iterator
from html import escape

from demo_shop.book_page import render_book_page
from demo_shop.books import CATEGORIES, DEFAULT_BOOK_COUNT, Book, build_catalog
from demo_shop.layout import (
    SHOP_NAME,
    get_category_path,
    render_cards,
    render_document,
    render_link,
)

BOOKS_PER_LISTING = 8
RELATED_BOOK_COUNT = 3

ABOUT_HTML = f"""<h1>About us</h1>
<p>{escape(SHOP_NAME)} opened on March 4, 1998, in a former ropewalk by the harbour.
We stock what we like to read, and wrap every order in brown paper.</p>
<h2>The small print</h2>
<p>This shop is fictional. So are its books, authors, publishers and reviewers,
and its ISBNs are made-up numbers with valid check digits.</p>"""


def render_site(book_count: int = DEFAULT_BOOK_COUNT) -> dict[str, str]:
    """Return ``{path: html}`` for a shop of `book_count` books, the same every time.

    The paths that are in ``build_catalog(book_count)`` are book pages; no other is.
    """
    books = list(build_catalog(book_count).values())
    pages = {
        "/": _render_home_page(books),
        "/about": render_document("About us", ABOUT_HTML),
    }
    for category in CATEGORIES:
        members = [book for book in books if book.category == category]
        pages.update(_render_listings(category, members))
        for i, book in enumerate(members):
            related = members[i + 1 : i + 1 + RELATED_BOOK_COUNT]
            related += members[: min(i, RELATED_BOOK_COUNT - len(related))]
            pages[book.path] = render_book_page(book, related)
    return pages


def _render_home_page(books: list[Book]) -> str:
    main = f"""<h1>Good books, slowly chosen</h1>
<p>An independent bookshop with {len(books)} titles on its shelves.</p>
<section><h2>Staff picks</h2>{render_cards(books[:4])}</section>
<section><h2>Just in</h2>{render_cards(books[4:][-4:])}</section>"""
    return render_document("Home", main)


def _render_listings(category: str, members: list[Book]) -> Iterator[tuple[str, str]]:
    page_count = max(1, math.ceil(len(members) / BOOKS_PER_LISTING))
    for page in range(1, page_count + 1):
        page_books = members[(page - 1) * BOOKS_PER_LISTING : page * BOOKS_PER_LISTING]
        pagination = [f"<span>Page {page} of {page_count}</span>"]
        if page > 1:
            pagination.insert(
                0, render_link(get_category_path(category, page - 1), "Previous")
            )
        if page < page_count:
            pagination.append(
                render_link(get_category_path(category, page + 1), "Next")
            )
        main = f"""<h1>{escape(category)}</h1>
<p>Showing {len(page_books)} of {len(members)} books</p>
{render_cards(page_books)}
<nav class="pager">{" ".join(pagination)}</nav>"""
        yield get_category_path(category, page), render_document(category, main)
