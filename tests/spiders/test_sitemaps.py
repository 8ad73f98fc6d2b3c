"""Sitemaps in the forms that sites serve."""

import gzip

import pytest

from scrapy_structor.spiders.sitemaps import iter_sitemap_urls

URL = "https://shop.example/p?a=1&b=2"
URLSET = b"""<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="urn:image">
<url><image:image><image:loc>https://shop.example/p.jpg</image:loc></image:image>
<loc> https://shop.example/p?a=1&amp;b=2 </loc></url></urlset>"""


@pytest.mark.parametrize(
    "body",
    [
        URLSET,
        gzip.compress(URLSET),
        gzip.compress(URLSET)[:-6],
        b"\xef\xbb\xbf\n" + URLSET,
        URLSET.removesuffix(b"</urlset>") + b"<url><lo",
        f"{URL}\r\n".encode(),
    ],
    ids=["plain", "gzip", "truncated gzip", "padded", "truncated", "text"],
)
def test_a_sitemap_gives_its_pages(body):
    assert list(iter_sitemap_urls(body)) == [(URL, False)]


@pytest.mark.parametrize(
    "body",
    [
        b"<sitemapindex><sitemap><loc>/1.xml.gz</loc></sitemap></sitemapindex>",
        b"User-agent: *\nDisallow: /cart\nSITEMAP: /1.xml.gz\n",
    ],
)
def test_an_index_and_robots_txt_give_sitemaps(body):
    assert list(iter_sitemap_urls(body)) == [("/1.xml.gz", True)]


@pytest.mark.parametrize("body", [b"", b"<", b"<html><p>404</html>", b"\x1f\x8bjunk"])
def test_other_content_gives_nothing(body):
    assert list(iter_sitemap_urls(body)) == []
