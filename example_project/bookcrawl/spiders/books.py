"""A spider that only follows links: the add-on makes the items."""

from collections.abc import AsyncIterator, Iterator
from urllib.parse import urlsplit

from scrapy import Request, Spider
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor


class BooksSpider(Spider):
    """Visit every page of one shop. Choose the shop with ``-a url=...``."""

    name = "books"
    url = "http://127.0.0.1:8765/"
    link_extractor = LinkExtractor()

    async def start(self) -> AsyncIterator[Request]:
        yield Request(self.url)

    def parse(self, response: Response) -> Iterator[Request]:
        if not isinstance(response, HtmlResponse):
            return
        host = urlsplit(response.url).netloc
        for link in self.link_extractor.extract_links(response):
            if urlsplit(link.url).netloc == host:
                yield Request(link.url)
