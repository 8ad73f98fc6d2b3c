"""Start URLs from arguments and files."""

import pytest

from scrapy_structor import StructorError
from scrapy_structor.spiders.start_urls import (
    has_same_owner,
    parse_start_url,
    read_start_urls,
)

URLS = ["https://a.example/x,y", "b.example"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("unix.txt", b"# Shops\nhttps://a.example/x,y\n\nb.example  # books\n"),
        ("notepad.txt", "https://a.example/x,y\r\nb.example".encode("utf-8-sig")),
        ("utf16.txt", "https://a.example/x,y\r\nb.example\r\n".encode("utf-16")),
        ("repeats", b"https://a.example/x,y\nb.example\nb.example\n"),
        ("excel.csv", b'Shop,URL\r\nA.com,"https://a.example/x,y"\r\nB,b.example\r\n'),
        (
            "german.csv",
            "URL;Händler\nhttps://a.example/x,y;Ä\nb.example;B\n;\n".encode("cp1252"),
        ),
        ("tabs.tsv", b"A shop\thttps://a.example/x,y\nB shop\tb.example\n"),
    ],
)
def test_a_file_gives_its_urls(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_start_urls([str(tmp_path / name)]) == URLS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a.example\nftp://b.example\n", "Line 2 of .*sites.txt has no HTTP URL"),
        (b"htps://a.example\nb.example\n", "Line 1 of"),
        (b"# Nothing\n", "sites.txt has no HTTP URL"),
        (b"PK\x03\x04\x00\x00", "not a text file"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, content, message):
    (tmp_path / "sites.txt").write_bytes(content)
    with pytest.raises(StructorError, match=message):
        read_start_urls([str(tmp_path / "sites.txt")])


@pytest.mark.parametrize("source", ["product", "http://", "http://a.example:port/"])
def test_a_bad_argument_is_refused(source):
    with pytest.raises(StructorError, match="is not an HTTP URL"):
        read_start_urls([source])


@pytest.mark.parametrize(
    ("source", "site"),
    [
        ("WWW.Shop.example/books", "shop.example"),
        ("http://shop.example:80", "shop.example"),
        ("localhost:8080", "localhost:8080"),
        ("bücher.example", "xn--bcher-kva.example"),
    ],
)
def test_a_start_url_names_its_site(source, site):
    assert parse_start_url(source).site == site


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("shop.com", "eu.shop.co.uk", True),
        ("shop.example", "m.shop.example", True),
        ("shop.com", "mall.com", False),
        ("shop.example", "mall.example", False),
        ("a.myshopify.com", "b.myshopify.com", False),
    ],
)
def test_a_start_url_may_move_only_within_its_owners_hosts(first, second, expected):
    assert has_same_owner(parse_start_url(first), parse_start_url(second)) is expected
