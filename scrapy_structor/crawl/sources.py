"""A spider over saved pages, directories and URLs, which follows no link."""

from collections.abc import AsyncIterator
from pathlib import Path

from scrapy import Request, Spider
from scrapy.http import Response
from scrapy.settings import BaseSettings, default_settings

from scrapy_structor.dom.page import SUFFIXES
from scrapy_structor.errors import SettingError

_FILE_SLOT = "structor-files"


def list_source_urls(source: str) -> list[str]:
    if source.lower().startswith(("http://", "https://", "file://")):
        return [source]
    path = Path(source).expanduser().resolve()
    if path.is_file():
        return [path.as_uri()]
    if not path.is_dir():
        raise SettingError(f"{source} is not a file, a directory or an http(s):// URL.")
    pages = [
        file
        for file in path.rglob("*")
        if file.suffix.lower() in SUFFIXES and file.is_file()
    ]
    if not pages:
        raise SettingError(f"{source} holds no {', '.join(SUFFIXES)} files.")
    return [file.as_uri() for file in sorted(pages)]


class SourcesSpider(Spider):
    name = "structor-extract"
    urls: list[str]

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        # The project's throttling is for servers, not for files.
        slots = settings.getdict("DOWNLOAD_SLOTS") | {
            _FILE_SLOT: {"delay": 0, "concurrency": 8}
        }
        settings.set("DOWNLOAD_SLOTS", slots, "spider")
        # A project's patterns are for its crawls, and match no file URL.
        settings.set("STRUCTOR_ALLOW", None, "spider")
        # The project's queued requests and waiting pages are not this spider's.
        settings.set("JOBDIR", None, "spider")
        settings.set("SCHEDULER", default_settings.SCHEDULER, "spider")
        settings.set("DUPEFILTER_CLASS", default_settings.DUPEFILTER_CLASS, "spider")
        settings.set("LOG_LEVEL", "INFO", "command")

    async def start(self) -> AsyncIterator[Request]:
        for url in dict.fromkeys(self.urls):
            file_meta = {
                "download_slot": _FILE_SLOT,
                "autothrottle_dont_adjust_delay": True,
            }
            meta = file_meta if url.startswith("file:") else {}
            # A saved page's <meta> refresh must not cause a network request.
            yield Request(
                url, meta=meta | {"dont_redirect": bool(meta)}, dont_filter=True
            )

    def parse(self, response: Response) -> None:
        pass
