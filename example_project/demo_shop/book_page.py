"""A detail page, with missing values and distractors."""

import calendar
from collections.abc import Sequence
from html import escape

from demo_shop.books import Book
from demo_shop.layout import (
    get_category_path,
    render_cards,
    render_document,
    render_link,
)


def render_book_page(book: Book, related: Sequence[Book]) -> str:
    """Return the page of `book`, which also links to the `related` books."""
    list_price = (
        f' <del class="was">${book.list_price}</del>' if book.list_price else ""
    )
    main = f"""<ol class="breadcrumb">
  <li>{render_link("/", "Home")}</li>
  <li>{render_link(get_category_path(book.category), book.category)}</li>
</ol>
<article class="product">
  <div class="jacket" role="img" aria-label="Cover"></div>
  <div class="summary">
    <h1>{escape(book.title)}</h1>
    {_render_contributors(book)}
    <p class="price"><strong>${book.price}</strong>{list_price}</p>
    <p class="stock">In stock. Usually ships within 2 days.</p>
    <form action="/basket"><button>Add to basket</button></form>
  </div>
  <section class="description">
    <h2>About this book</h2>
    <p>{escape(book.description)}</p>
  </section>
  <section class="details">
    <h2>Details</h2>
    <table>{_render_detail_rows(book)}
    </table>
  </section>
  <section class="reviews">
    <h2>Reader reviews</h2>
    {_render_reviews(book)}
  </section>
</article>
<aside class="related">
  <h2>You may also like</h2>
  {render_cards(related)}
</aside>"""
    return render_document(book.title, main)


def _render_contributors(book: Book) -> str:
    *others, last = (f"<span>{escape(name)}</span>" for name in book.author)
    names = f"{', '.join(others)} and {last}" if others else last
    html = f'<p class="byline">by {names}</p>'
    if book.translator:
        translator = f"<span>{escape(book.translator)}</span>"
        html += f'<p class="byline">Translated by {translator}</p>'
    return html


def _render_detail_rows(book: Book) -> str:
    rows = {
        "Format": book.binding,
        "Publisher": book.publisher,
        "Published": book.publication_date and _format_date(book.publication_date),
        "Pages": str(book.page_count),
        "ISBN-10": book.isbn_10,
        "ISBN-13": book.isbn_13 and _hyphenate_isbn(book.isbn_13),
        "Language": "English",
    }
    # A missing value leaves no row, so the rows below it move up.
    return "".join(
        f"\n      <tr><th>{label}</th><td>{escape(value)}</td></tr>"
        for label, value in rows.items()
        if value
    )


def _render_reviews(book: Book) -> str:
    if not book.reviews:
        return "<p>No reviews yet.</p>"
    return "".join(
        f"""<div class="review">
      <p><b>{escape(review.name)}</b> <time>{_format_date(review.posted)}</time>
      <span class="stars">{review.stars} out of 5</span></p>
      <p>{escape(review.text)}</p>
    </div>"""
        for review in book.reviews
    )


def _format_date(iso_date: str) -> str:
    """Return ``June 29, 2010``, ``June 2010`` or ``2010``."""
    year, *rest = map(int, iso_date.split("-"))
    if not rest:
        return str(year)
    day = f" {rest[1]}," if len(rest) == 2 else ""
    return f"{calendar.month_name[rest[0]]}{day} {year}"


def _hyphenate_isbn(isbn: str) -> str:
    return f"{isbn[:3]}-{isbn[3]}-{isbn[4:9]}-{isbn[9:12]}-{isbn[12]}"
