"""The Scrapy add-on and its components."""
