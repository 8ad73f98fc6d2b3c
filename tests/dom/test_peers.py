"""Peer nodes come from the same XPath on the template's other pages."""

import math

from scrapy_structor.dom.peers import MAX_PEER_PAGES, Peers
from scrapy_structor.extraction.site import Site
from scrapy_structor.storage.factory import open_store
from tests.support.books import (
    BOOK,
    build_book,
    build_document,
    build_predictions,
    find_span,
)

PAGE = build_book("Amber", Series="Trees", Publisher="Birch Press", Format="Paperback")
PUBLISHER = find_span(PAGE, "Birch Press")


def find_peers(*others):
    return Peers(PAGE, [other.outline for other in others])


def test_each_other_page_gives_the_text_at_the_same_place():
    peers = find_peers(
        build_book("Cedar", Format="Audio"), build_book("Elm", Format="Audio")
    )
    assert peers.list_texts(find_span(PAGE, "Amber")) == ["Cedar", "Elm"]


def test_a_peer_has_the_same_caption_although_its_row_has_shifted():
    shifted = build_book("Cedar", Publisher="Delta House", Format="Paperback")
    assert find_peers(shifted).list_texts(PUBLISHER) == ["Delta House"]


def test_without_that_caption_the_peer_is_at_the_same_index():
    other = build_book("Cedar", Reihe="Bäume", Verlag="Delta", Einband="Gebunden")
    assert find_peers(other).list_texts(PUBLISHER) == ["Delta"]


def test_a_page_without_the_place_gives_no_peer():
    peers = find_peers(build_book("Cedar"))
    assert (peers.list_texts(PUBLISHER), peers.compute_presences([PUBLISHER.slot])) == (
        [],
        [0],
    )


def test_fixedness_is_the_share_of_pages_with_the_same_text():
    peers = find_peers(
        build_book("Cedar", Publisher="Birch Press"), build_book("Elm", By="Fern")
    )
    assert peers.compute_equalities([PUBLISHER.slot], [PUBLISHER.text]) == [0.5]
    assert math.isnan(*find_peers().compute_presences([PUBLISHER.slot]))


def test_a_copy_of_the_page_is_not_its_peer():
    copy = build_book(
        "Amber", Series="Trees", Publisher="Birch Press", Format="Paperback"
    )
    assert len(find_peers(copy)) == 0


def test_the_number_of_peer_pages_is_bounded():
    assert (
        len(find_peers(*(build_book(f"Elm {n}") for n in range(50)))) == MAX_PEER_PAGES
    )


def test_a_site_takes_peers_from_the_batch_and_the_store_but_no_other_template():
    store = open_store()
    stored = build_book("Cedar", Publisher="Delta House")
    site = Site(store, "shop.example", BOOK, "model")
    site.learn({stored: build_predictions(stored, title="Cedar")})
    site.save()
    listing = build_document("<nav><ul><li><a>Amber</a></li></ul></nav>")
    batch = [PAGE, build_book("Elm", Publisher="Fern Press"), listing]
    peers = Site(store, "shop.example", BOOK, "model").find_peers(PAGE, batch)
    assert len(peers) == 2
    assert peers.list_texts(PUBLISHER) == ["Fern Press", "Delta House"]
    assert not Site(store, "other.example", BOOK, "model").find_peers(PAGE, [PAGE])
    store.close()
