"""`scrapy structor-extract`"""

from argparse import Namespace

from scrapy.commands import BaseRunSpiderCommand
from scrapy.exceptions import UsageError

lazy from scrapy_structor.crawl.addon import Addon
lazy from scrapy_structor.crawl.sources import SourcesSpider, list_source_urls
lazy from scrapy_structor.errors import SettingError

# Saved pages need none of these, and importing them takes a quarter of a second.
_NETWORK_COMPONENTS = {
    "scrapy.extensions.remote_control.RemoteControl": "EXTENSIONS",
    "scrapy.extensions.telnet.TelnetConsole": "EXTENSIONS",
    "scrapy.downloadermiddlewares.cookies.CookiesMiddleware": "DOWNLOADER_MIDDLEWARES",
}


class Command(BaseRunSpiderCommand):
    def syntax(self) -> str:
        return "SOURCE... -s STRUCTOR_VERTICAL=NAME [-O items.jsonl]"

    def short_desc(self) -> str:
        return "Extract items from saved pages, directories of them, or URLs"

    def run(self, args: list[str], opts: Namespace) -> None:
        if not args:
            raise UsageError
        try:
            urls = [url for source in args for url in list_source_urls(source)]
        except SettingError as error:
            raise UsageError(str(error), print_help=False) from None
        assert self.settings is not None
        self.settings.setdefault_in_component_priority_dict("ADDONS", Addon, 500)
        if all(url.startswith("file:") for url in urls):
            for path, setting in _NETWORK_COMPONENTS.items():
                # Scrapy imports a component that is merely set to None.
                self.settings[f"{setting}_BASE"].pop(path, None)
        if not (opts.output or opts.overwrite_output):
            self.settings.set(
                "FEEDS",
                {"stdout:": {"format": "jsonlines", "mode": "append"}},
                "cmdline",
            )
        opts.spargs["urls"] = urls
        self._run_crawler(SourcesSpider, opts)
