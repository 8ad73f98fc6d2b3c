"""A Scrapy project that collects books."""
