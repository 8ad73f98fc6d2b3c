"""A spider that fetches labelled pages with the project's own settings."""

import sys
from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request, Spider
from scrapy.http import Response, TextResponse
from scrapy.settings import BaseSettings

from scrapy_structor.crawl.addon import Addon
from scrapy_structor.crawl.middleware import build_page
from scrapy_structor.dom.page import MAX_PAGE_CHARACTERS, Page

# The project's headers, proxies and throttling apply. Its output and state do not.
_DISABLED_STATE: dict[str, Any] = {
    "FEED_URI": None,
    "JOBDIR": None,
    "SCHEDULER": "scrapy.core.scheduler.Scheduler",
    "DUPEFILTER_CLASS": "scrapy.dupefilters.BaseDupeFilter",
    "CLOSESPIDER_PAGECOUNT": 0,
    "CLOSESPIDER_PAGECOUNT_NO_ITEM": 0,
    "CLOSESPIDER_TIMEOUT": 0,
    "CLOSESPIDER_TIMEOUT_NO_ITEM": 0,
    "HTTPERROR_ALLOW_ALL": True,  # `parse` checks the status, whatever is allowed
}


class _DisableOutputAddon:
    """The last add-on, since the others may set up feeds and pipelines too."""

    def update_settings(self, settings: BaseSettings) -> None:
        settings.setdict(_DISABLED_STATE, "cmdline")
        for name in ("FEEDS", "ITEM_PIPELINES"):
            settings[name].clear()


class FetchSpider(Spider):
    name = "structor-fetch"
    results: dict[str, Page | str]  # by URL: the page, or the cause of the failure

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        # The add-on would open the store, and a model that may not have been made yet.
        settings.set_in_component_priority_dict("ADDONS", Addon, None)
        settings.set_in_component_priority_dict(
            "ADDONS", _DisableOutputAddon, sys.maxsize
        )

    async def start(self) -> AsyncIterator[Request]:
        for url in list(self.results):
            yield Request(
                url,
                errback=self.record_failure,
                cb_kwargs={"url": url},
                dont_filter=True,
            )

    def parse(self, response: Response, url: str) -> None:
        if not 200 <= response.status < 300:
            self.results[url] = f"the server answered {response.status}"
        elif not isinstance(response, TextResponse):
            self.results[url] = "it is not a web page"
        elif len(response.text) > MAX_PAGE_CHARACTERS:
            self.results[url] = f"it has more than {MAX_PAGE_CHARACTERS:,} characters"
        else:
            self.results[url] = build_page(response)

    def record_failure(self, failure: Any) -> None:
        error = failure.value
        self.results[failure.request.cb_kwargs["url"]] = (
            str(error).rstrip(".") or type(error).__name__
        )
