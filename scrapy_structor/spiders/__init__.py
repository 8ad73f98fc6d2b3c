"""A spider that finds a site's detail pages by itself."""

lazy from scrapy_structor.spiders.spider import StructorSpider

__all__ = ["StructorSpider"]
