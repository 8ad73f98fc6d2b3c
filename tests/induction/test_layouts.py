"""No page is rejected because of a site's other pages."""

from itertools import batched

import pytest

from scrapy_structor.induction.layouts import Layouts
from tests.support.books import BOOK, build_book, build_document


def make_card(number, extra=""):
    return build_document(f"<div><h2>Card {number}</h2><p>Text</p>{extra}</div>")


@pytest.mark.parametrize("batch_size", [1, 2, 16])
@pytest.mark.parametrize("step", [1, -1])
def test_second_template_is_judged_by_its_own_probabilities(batch_size, step):
    pages = [(build_book(f"Book {number}"), 0.99) for number in range(8)]
    pages += [(make_card(number), 0.55) for number in range(8)]
    layouts = Layouts()
    for batch in map(dict, batched(pages[::step], batch_size, strict=True)):
        assert layouts.find_detail_pages(batch, BOOK) == list(batch)


def test_rejected_page_is_judged_again_once_its_layout_has_detail_pages():
    layouts, doubtful, listing = Layouts(), make_card(0), make_card(1)
    assert layouts.find_detail_pages({doubtful: 0.3, listing: 0.01}, BOOK) == []
    assert layouts.is_known_non_detail(doubtful, BOOK)
    layouts.find_detail_pages({make_card(n): 0.9 for n in range(2, 8)}, BOOK)
    assert not layouts.is_known_non_detail(doubtful, BOOK)
    assert layouts.find_detail_pages({doubtful: 0.3, listing: 0.01}, BOOK) == [doubtful]


def test_page_is_skipped_only_if_non_detail_pages_had_all_its_features():
    layouts = Layouts()
    layouts.find_detail_pages({make_card(n): 0.01 for n in range(8)}, BOOK)
    assert layouts.is_known_non_detail(make_card(8), BOOK)
    detail_page = make_card(9, "<p>ISBN: 9780141439518</p>")
    assert not layouts.is_known_non_detail(detail_page, BOOK)
    assert layouts.find_detail_pages({detail_page: 0.5}, BOOK) == [detail_page]
    assert not layouts.is_known_non_detail(make_card(8), BOOK)
