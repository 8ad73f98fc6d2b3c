"""Project settings. The first two are all that scrapy-structor needs."""

ADDONS = {"scrapy_structor.Addon": 500}
STRUCTOR_VERTICAL = "book"

BOT_NAME = "bookcrawl"
SPIDER_MODULES = ["bookcrawl.spiders"]
ROBOTSTXT_OBEY = True
FEED_EXPORT_ENCODING = "utf-8"
LOG_LEVEL = "INFO"
TELNETCONSOLE_ENABLED = False

# The demo shop is on loopback, where it needs no delay and no proxy can reach it.
# Revisit these before crawling anyone else's site.
CONCURRENT_REQUESTS_PER_DOMAIN = 8
DOWNLOAD_DELAY = 0
HTTPPROXY_ENABLED = False
