"""Scrapy commands. Every `scrapy` call imports these modules, so they stay light."""
