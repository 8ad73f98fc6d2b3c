"""Long-text labels: matching by shingles, scoring, and training."""

import pytest

from scrapy_structor import Extractor
from scrapy_structor.dom.candidates import Value
from scrapy_structor.labels.label import Label
from scrapy_structor.labels.reader import LabelRow
from scrapy_structor.labels.validation import (
    LabelNotFoundError,
    LabelResolver,
    validate_rows,
)
from scrapy_structor.storage.checkpoint import Checkpoint
from scrapy_structor.training.trainer import Trainer
from scrapy_structor.values import ParseContext
from scrapy_structor.verticals import load_vertical
from tests.support.articles import ADVERT, RELATED, build_article, get_body
from tests.support.books import build_document
from tests.support.labels import label_page

ARTICLE = load_vertical("article")
[BODY] = [spec for spec in ARTICLE.fields if spec.is_long_text]
WORDS = [f"word{number}" for number in range(103)]  # 100 shingles
TEXT = " ".join(WORDS)


def find_text(page, text):
    resolver = LabelResolver(page)
    return resolver.finder.find(BODY, resolver.resolve(BODY, [text]))[0].value.texts[0]


@pytest.mark.parametrize(
    "label", [get_body(1), get_body(1).replace("\n", " "), get_body(1).upper()]
)
def test_label_is_fitted_to_its_lines_without_other_blocks(label):
    assert find_text(build_article(1, ADVERT + RELATED), label) == get_body(1)


@pytest.mark.parametrize(
    "html",
    [
        f"<p>About: {TEXT}</p>",
        f"<p>{TEXT} Read more</p>",
        '<p>x</p><script type="application/ld+json">'
        f'{{"@type": "Article", "articleBody": "{TEXT}"}}</script>',
    ],
    ids=["prefix", "suffix", "JSON-LD"],
)
def test_label_is_found_within_a_line_or_in_structured_data(html):
    assert find_text(build_document(html).page, TEXT) == TEXT


def test_small_difference_is_tolerated_and_another_text_is_not():
    page = build_document(f"<p>{TEXT}</p>").page
    assert find_text(page, TEXT.replace("word50", "typo")) == TEXT
    with pytest.raises(LabelNotFoundError):
        find_text(page, f"{TEXT} {get_body(1)}")


def test_text_without_spaces_is_matched_by_characters():
    text = "".join(map(chr, range(0x4E00, 0x4E64)))
    assert (
        find_text(build_document(f"<p>{text}</p><p>首页</p>").page, text[:-1] + "错")
        == text
    )


@pytest.mark.parametrize(
    ("words", "scores", "is_accepted"),
    [
        (WORDS, (1, 1), True),
        (WORDS[5:], (1, 0.95), True),
        (WORDS[50:], (1, 0.5), False),
    ],
)
def test_score_is_the_overlap_of_shingles(words, scores, is_accepted):
    value = Value.parse([" ".join(words)], BODY, ParseContext())
    assert Label([TEXT]).compute_precision_recall(value, BODY) == scores
    assert Label([TEXT]).accepts(value, BODY) == is_accepted


def test_csv_cell_keeps_its_newlines_at_any_length(tmp_path):
    lines = [f"{number} {TEXT}" for number in range(250)]  # past csv's default limit
    html = "".join(f"<p>{line}</p>" for line in lines)
    page, problems = label_page(tmp_path, ARTICLE, html, body="\r\n\r\n".join(lines))
    assert (page.labels["body"].shown, problems) == (["\n".join(lines)], [])


def test_training_excludes_the_blocks_that_any_label_omits(tmp_path):
    rows = {
        LabelRow("", "", texts={"body": [get_body(n)]}): build_article(n, inserted)
        for n, inserted in enumerate([ADVERT, RELATED, ""])
    }
    pages = list(validate_rows(rows, ARTICLE, problems := [], problems))
    Trainer(ARTICLE, Checkpoint.find()).train(pages, tmp_path)
    unseen = [build_article(n, RELATED + ADVERT) for n in range(10, 30)]
    with Extractor(ARTICLE, model=tmp_path, allow="/", workers=0) as extractor:
        items = extractor.extract((page.url, page.html) for page in unseen)
        bodies = {item.url: item.body for item in items}
    assert problems == []
    assert bodies == {p.url: get_body(n) for n, p in enumerate(unseen, 10)}
