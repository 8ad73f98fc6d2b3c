"""The Scrapy settings of `StructorSpider`."""

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from scrapy_structor.spiders.sitemaps import MAX_SITEMAP_BYTES

_DEFAULTS = {
    "ROBOTSTXT_OBEY": True,
    "DOWNLOAD_DELAY": 0.25,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 2,
    # Far above one site's share, so that slow sites leave capacity for the others.
    "CONCURRENT_REQUESTS": 128,
    "DOWNLOAD_TIMEOUT": 30,
    "DOWNLOAD_MAXSIZE": MAX_SITEMAP_BYTES,
    "RETRY_GIVE_UP_LOG_LEVEL": "WARNING",
    "FEED_EXPORT_ENCODING": "utf-8",
}


def apply_defaults(settings: BaseSettings) -> None:
    """Their priority is below that of the project, the spider and the command line."""
    if settings.getpriority("DOWNLOAD_DELAY") == SETTINGS_PRIORITIES["default"]:
        settings.set("AUTOTHROTTLE_ENABLED", True, "command")
    settings.set("AUTOTHROTTLE_START_DELAY", 0, "command")  # starts at DOWNLOAD_DELAY
    settings.setdict(_DEFAULTS, "command")
    # A scheduler that workers share would hand requests to another process's frontier.
    settings.set("SCHEDULER", default_settings.SCHEDULER, "spider")
    settings.set("DUPEFILTER_CLASS", default_settings.DUPEFILTER_CLASS, "spider")
