"""Typed items from detail pages, on sites that you wrote no selector for."""

# Every `scrapy` command imports this package, so it imports nothing until asked.
lazy from scrapy_structor.crawl.addon import Addon
lazy from scrapy_structor.crawl.shell import extract_item
lazy from scrapy_structor.errors import StructorError
lazy from scrapy_structor.extraction.extractor import Extractor

__all__ = ["Addon", "Extractor", "StructorError", "extract_item"]
