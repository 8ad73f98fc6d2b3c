"""The spiders that `scrapy crawl` can run."""
