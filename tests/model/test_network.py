"""The network's inputs, and what each of the paper's mechanisms lets a node see."""

import gc

import numpy as np
import pytest

from scrapy_structor.model.files import VECTORS_FILE
from scrapy_structor.model.lexicon import Lexicon
from scrapy_structor.model.word_vectors import load_word_vectors
from scrapy_structor.storage.checkpoint import Checkpoint
from tests.support.books import build_book, build_document
from tests.support.networks import (
    build_batch,
    get_best_values,
    get_predictor,
    predict_page,
    prepare_page,
)


def get_token_index(prepared, text):
    return [token.text for token in prepared.features.page.tokens].index(text)


def embed_peers(prepared):
    encoder, batch = get_predictor().networks[0].encoder, build_batch(prepared)
    text = encoder.embed_text(batch.token_words)
    return encoder.attend_to_peers(batch, text, encoder.embed_xpaths(batch))


def test_each_node_attribute_and_json_leaf_is_one_token():
    script = (
        '<script type="application/ld+json">{"@type": "Book", "name": "Elm"}</script>'
    )
    page = prepare_page(
        build_document("<h1>Amber <b>Road</b></h1><img alt=Cover>", script)
    )
    tokens = [token.text for token in page.features.page.tokens]
    assert tokens == ["Amber", "Road", "Cover", "Elm"]


def test_equal_texts_differ_by_their_xpath_embedding():
    page = prepare_page(
        build_document("<h1>Amber</h1><p>Amber</p><p>Amber</p><p class=by>Amber</p>")
    )
    heading, first, second, named = (
        get_predictor().networks[0].encoder.embed_xpaths(build_batch(page))
    )
    assert (first == second).all()
    assert (heading != first).any()
    assert (named != first).any()


def test_a_peer_is_visible_only_to_its_own_node():
    own = build_book("Amber", Publisher="Birch Press", Format="Paperback")
    pages = [
        prepare_page(own, [build_book("Cedar", Publisher=publisher, Format="Hardback")])
        for publisher in ("Delta House", "Elm Books")
    ]
    first, second = map(embed_peers, pages)
    changed = np.flatnonzero((first != second).any(1)).tolist()
    assert changed == [get_token_index(pages[0], "Birch Press")]


def test_fixed_nodes_and_lone_pages_have_no_peers():
    own = build_book("Amber", Publisher="Birch Press")
    page = prepare_page(own, [build_book("Cedar", Publisher="Delta House")])
    assert not embed_peers(page)[get_token_index(page, "Publisher")].any()
    assert embed_peers(page)[get_token_index(page, "Amber")].any()
    assert not embed_peers(prepare_page(own)).any()


def test_numpy_stays_in_single_precision():
    network, batch = (
        get_predictor().networks[0],
        build_batch(prepare_page(build_book("Amber"))),
    )
    prediction = network.rerank(batch, network.score_rows(batch))
    assert (
        prediction.log_probabilities.dtype
        == prediction.detail_logits.dtype
        == np.float32
    )


def test_one_node_holds_a_publisher_and_a_date():
    page = build_book(
        "The Amber Road", Author="Ann Roe", Publisher="Birch Press (March 4, 2014)"
    )
    values = get_best_values(predict_page(page))
    assert values["publisher"] == ("Birch Press",)
    assert values["publication_date"] == ("March 4, 2014",)


def test_a_value_behind_long_menus_is_read():
    menu = "".join(f'<li><a href="/{n}">Shelf {n}</a></li>' for n in range(1500))
    facts = "<p>Publisher: Birch Press</p><p>ISBN: 9781739204181</p>"
    page = build_document(
        f"<ul>{menu}</ul><h1>The Amber Road</h1><ul>{menu}</ul>{facts}"
    )
    assert get_best_values(predict_page(page))["isbn_13"] == ("9781739204181",)


@pytest.mark.parametrize("body", ["", "<p> </p>", "<p>***</p>"])
def test_a_page_with_no_text_is_no_detail_page(body):
    prediction = predict_page(build_document(body))
    assert prediction.detail_probability == 0
    assert not any(prediction.candidates.values())


def test_reading_a_page_leaves_no_reference_cycle():
    predict_page(build_book("Amber", Publisher="Birch Press"))
    gc.collect()
    predict_page(build_book("Cedar", Publisher="Delta House"))
    assert gc.collect() == 0


@pytest.mark.parametrize(
    ("word", "translation"),
    [("price", "Preis"), ("author", "автор"), ("brand", "品牌")],
)
def test_a_word_is_nearer_to_its_translation_than_to_another_word(word, translation):
    vectors = load_word_vectors(Checkpoint.find().directory / VECTORS_FILE)
    own, translated, other = vectors.embed(
        vectors.encode([word, translation, "delivery"])
    )
    assert own @ translated > own @ other + 0.2


def test_an_unknown_compound_is_read_by_its_parts():
    vectors = load_word_vectors(Checkpoint.find().directory / VECTORS_FILE)
    compound, spaced = vectors.embed(vectors.encode(["kettlebrand", "kettle brand"]))
    assert compound @ spaced > 0.6


def test_a_lexicon_scores_words_phrases_and_stems():
    scores = Lexicon([["price"], ["list price"]]).scores(
        ["Price", "List price", "productprice"]
    )
    assert scores[:2].round(2).tolist() == [[1, 0], [pytest.approx(0.56), 1]]
    assert 0 < scores[2, 0] < 0.5
