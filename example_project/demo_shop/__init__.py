"""A fictional bookshop to crawl, served on loopback by the standard library.

::

    with serve() as url:
        crawl(url)
    expected = build_catalog()  # {"/book/...": Book}
"""

from demo_shop.books import FIELDS, Book, build_catalog
from demo_shop.pages import render_site
from demo_shop.server import DEFAULT_PORT, serve

__all__ = ["DEFAULT_PORT", "FIELDS", "Book", "build_catalog", "render_site", "serve"]
