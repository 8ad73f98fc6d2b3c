"""The web page of `scrapy structor-label`. It imports no Scrapy."""
