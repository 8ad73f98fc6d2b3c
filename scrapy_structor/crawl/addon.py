"""The add-on, which sets up the other components."""

from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from scrapy_structor.crawl.exporter import EXPORTERS
from scrapy_structor.crawl.feed_files import FileFeedStorage
from scrapy_structor.crawl.middleware import StructorMiddleware
from scrapy_structor.crawl.pipeline import StructorPipeline
from scrapy_structor.crawl.settings import DEFAULTS
lazy from scrapy_structor.storage.retry import OutageRetry


class Addon:
    """Enable with `ADDONS = {"scrapy_structor.Addon": 500}`."""

    def update_settings(self, settings: BaseSettings) -> None:
        settings.setdict(DEFAULTS, priority="addon")
        # On the engine's side, so that it sees what the other middlewares let through.
        settings.setdefault_in_component_priority_dict(
            "SPIDER_MIDDLEWARES", StructorMiddleware, 10
        )
        settings.setdefault_in_component_priority_dict(
            "ITEM_PIPELINES", StructorPipeline, 0
        )
        for name, exporter in EXPORTERS.items():
            settings["FEED_EXPORTERS"].setdefault(name, exporter)
        for scheme in ("", "file"):
            settings["FEED_STORAGES"].setdefault(scheme, FileFeedStorage)
        if _uses_scrapy_redis(settings):
            parameters = {"retry": OutageRetry()} | settings.getdict("REDIS_PARAMS")
            priority = settings.getpriority("REDIS_PARAMS")
            settings.set("REDIS_PARAMS", parameters, priority or "addon")


def _uses_scrapy_redis(settings: BaseSettings) -> bool:
    scheduler_bases = getattr(load_object(settings["SCHEDULER"]), "__mro__", ())
    return any(cls.__module__.startswith("scrapy_redis.") for cls in scheduler_bases)
