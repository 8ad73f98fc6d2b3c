import json
import os
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import lxml.html
import pytest
from stdnum import ean

from pretraining.generated import Values, generate_site
from pretraining.generated.style import LANGUAGES, table

VERTICALS = list(table("sites")["verticals"])
ROW = {
    "model": ["2010 Kite Highlights", "2010 Kite LX"],
    "engine": ["2.0L I-4"],
    "author": ["Ann O'Hara", "Roe, Jim"],
    "publisher": ["Publisher: Salt & Pine"],
    "manufacturer": ["Brand = Kite"],
    "company": ["Salt & Pine"],
    "location": ["Dayton, OH"],
    "director": ["Ann O'Hara"],
    "genre": ["Drama", "Crime"],
    "team": ["Dayton Kites"],
    "address": ["12 Elm St,, Dayton, OH, 45402"],
    "cuisine": ["Cuisines: Thai, Lao"],
    "website": ["www.kite.example"],
}


@pytest.fixture(scope="module")
def directory(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("values")
    names = ("Dune: Part One", 'Fish & "Chips"', "Up")
    rows = [json.dumps(ROW | {"title": [name], "name": [name]}) for name in names]
    for vertical in VERTICALS:
        (path / f"{vertical}-site.jsonl").write_text("\n".join(rows))
    return path


def remove_spaces(text: str) -> str:
    return "".join(text.split())


def test_values_lose_captions_and_junk(directory: Path) -> None:
    values = Values.read(directory)
    assert values.of("book")[0]["publisher"] == ["Salt & Pine"]
    assert values.of("book")[0]["title"] == ["Dune: Part One"]
    assert values.of("camera")[0] == {
        "model": ["2010 Kite LX"],
        "manufacturer": ["Kite"],
    }
    assert values.of("restaurant")[0]["cuisine"] == ["Thai", "Lao"]


def test_bad_arguments_are_named(tmp_path: Path) -> None:
    with pytest.raises(FileNotFoundError, match="absent"):
        Values.read(tmp_path / "absent")
    with pytest.raises(ValueError, match="book-"):
        generate_site("book", 0, Values.read(tmp_path))
    with pytest.raises(ValueError, match="boat"):
        generate_site("boat", 0, Values.read(tmp_path))


def test_words_cover_every_language() -> None:
    for key, text in table("words").items():
        assert len(text.split("; ")) in (1, len(LANGUAGES)), key


def test_a_seed_gives_the_same_site_in_another_process(directory: Path) -> None:
    script = (
        "import pathlib, sys\n"
        "from pretraining.generated import Values, generate_site\n"
        "values = Values.read(pathlib.Path(sys.argv[1]))\n"
        "print(ascii([generate_site(v, 7, values) for v in sys.argv[2:]]))"
    )
    command = [sys.executable, "-c", script, str(directory), *VERTICALS]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "1"})
    values = Values.read(directory)
    sites = [generate_site(vertical, 7, values) for vertical in VERTICALS]
    assert output.decode().strip() == ascii(sites)
    assert generate_site(VERTICALS[0], 8, values) != sites[0]


@pytest.mark.parametrize("vertical", VERTICALS)
def test_every_label_is_on_its_page(directory: Path, vertical: str) -> None:
    values = Values.read(directory)
    labelled = set()
    for seed in range(30):
        site = generate_site(vertical, seed, values)
        assert (len(site.details), len(site.others)) in ((2, 2), (2, 1), (2, 0), (1, 0))
        assert not any(any(page.fields.values()) for page in site.others)
        for page in site.details:
            tree = lxml.html.fromstring(page.html)
            parts = [tree.text_content(), *tree.xpath("//@content|//@src|//@data-src")]
            # A value that is only in JSON-LD has its quotes escaped there.
            text = remove_spaces("\0".join(parts)).replace('\\"', '"')
            for field, entries in page.fields.items():
                for entry in entries:
                    for line in entry.split("\n"):
                        assert remove_spaces(line) in text, (seed, field)
                    labelled.add(field)
            for field, (typed,) in page.typed.items():
                assert page.fields[field]
                if field in ("gtin", "isbn_13"):
                    assert ean.is_valid(typed)
                if field == "regular_price":
                    assert Decimal(typed) > Decimal(page.typed["price"][0])
    assert labelled >= set(site.details[0].fields)
