"""`scrapy structor-crawl`"""

import sys
from argparse import ArgumentParser, Namespace

from scrapy.commands import BaseRunSpiderCommand
from scrapy.exceptions import UsageError
from scrapy.settings import SETTINGS_PRIORITIES

lazy from scrapy_structor.errors import SettingError
lazy from scrapy_structor.spiders import StructorSpider
lazy from scrapy_structor.spiders.start_urls import read_start_urls

_LOG_LEVELS = {
    "scrapy": "WARNING",
    # These would repeat the spider's own warning about an unreachable site.
    "scrapy.downloadermiddlewares.retry": "CRITICAL",
    "scrapy.downloadermiddlewares.robotstxt": "CRITICAL",
}


class Command(BaseRunSpiderCommand):
    def syntax(self) -> str:
        return "URL|HOST|FILE... -s STRUCTOR_VERTICAL=NAME [-O items.jsonl]"

    def short_desc(self) -> str:
        return "Find the detail pages of sites, and extract their items"

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--max-items", metavar="N", help="stop each site after N items"
        )
        parser.add_argument(
            "--deny",
            metavar="REGEX",
            action="append",
            help="request no URL that matches REGEX (may be repeated)",
        )

    def process_options(self, args: list[str], opts: Namespace) -> None:
        super().process_options(args, opts)
        assert self.settings is not None
        if self.settings.getpriority("LOG_LEVEL") == SETTINGS_PRIORITIES["default"]:
            levels = _LOG_LEVELS | self.settings.getdict("LOG_LEVELS")
            self.settings.setdict(
                {"LOG_LEVEL": "INFO", "LOG_LEVELS": levels}, "command"
            )
        if opts.output and not any("://" in uri for uri in opts.output):
            self.settings.set("FEED_MODE", "append", "command")  # Scrapy warns if unset
        if not self.settings.getdict("FEEDS"):
            feeds = {"stdout:": {"format": "jsonlines", "mode": "append"}}
            self.settings.set("FEEDS", feeds, "cmdline")

    def run(self, args: list[str], opts: Namespace) -> None:
        if not args:
            raise UsageError
        # Scrapy passes on the options that it does not know as arguments.
        if unknown := [arg for arg in args if arg.startswith("-") and arg != "-"]:
            raise UsageError(f"Unknown option {unknown[0]}")
        try:
            opts.spargs["start_urls"] = read_start_urls(args)
        except SettingError as error:
            raise UsageError(str(error), print_help=False) from None
        if opts.max_items is not None:
            opts.spargs["max_items_per_site"] = opts.max_items
        if opts.deny:
            opts.spargs["deny"] = opts.deny

        class CommandSpider(StructorSpider):
            name = "structor-crawl"

            def report_summary(self, table: str) -> None:
                """At any log level."""
                print(table, file=sys.stderr)

        self._run_crawler(CommandSpider, opts)
