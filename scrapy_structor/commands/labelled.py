"""The base of the commands that read labels."""

import re
import sys
from pathlib import Path

from scrapy.settings import Settings

from scrapy_structor.commands.base import StructorCommand
from scrapy_structor.errors import LabelError, SettingError
lazy from scrapy_structor.crawl.fetching import FetchSpider
lazy from scrapy_structor.crawl.settings import get_store_location
lazy from scrapy_structor.dom.page import Page
lazy from scrapy_structor.extraction.options import load_verticals
lazy from scrapy_structor.labels.pages import load_saved_pages, match_stored_pages
lazy from scrapy_structor.labels.reader import LabelRow
lazy from scrapy_structor.schema.item_schema import ItemSchema
lazy from scrapy_structor.storage.checkpoint import Checkpoint
lazy from scrapy_structor.storage.factory import open_existing_store
lazy from scrapy_structor.storage.model_directory import check_replaceable, is_model
lazy from scrapy_structor.storage.records import load_stored_pages
lazy from scrapy_structor.verticals import BUILT_IN


def print_notice(text: str) -> None:
    print(text, file=sys.stderr)


def build_label_error(problems: list[str], source: object) -> LabelError:
    """List `problems` by row. Those of a whole file come first."""

    def get_position(problem: str) -> tuple[str, int]:
        match = re.match(r"(|.*?, )row (\d+)", problem)
        return (match[1], int(match[2])) if match else ("", 0)

    return LabelError(sorted(problems, key=get_position), source)


def resolve_output_directory(path: Path) -> Path:
    """Raise SettingError if a model cannot be written to `path`."""
    directory = path.expanduser().resolve()
    check_replaceable(directory)
    if directory == Checkpoint.find().directory.resolve():
        raise SettingError(f"{directory} is the shipped model. Give -o another path.")
    return directory


def get_model_directory(settings: Settings) -> Path | None:
    model = settings["STRUCTOR_MODEL"]
    return Path(model).expanduser().resolve() if model else None


def format_model_setting(directory: Path) -> str:
    literal = directory.as_posix().replace("\\", "\\\\").replace('"', '\\"')
    return f'STRUCTOR_MODEL = "{literal}"'


class LabelsCommand(StructorCommand):
    def load_schema(self) -> ItemSchema:
        if not (vertical := self.settings["STRUCTOR_VERTICAL"]):
            raise SettingError(
                "STRUCTOR_VERTICAL is not set. Run this in the project's directory, or "
                f"add -s STRUCTOR_VERTICAL=NAME, with one of {', '.join(BUILT_IN)}, "
                "or an item class's import path."
            )
        schemas = load_verticals(vertical)
        trainable = [schema for schema in schemas if not schema.is_listing]
        if not trainable:
            raise SettingError(
                f"{schemas[0].reference} has its own model, which takes no labels. "
                "To label the products' pages, add -s STRUCTOR_VERTICAL=product."
            )
        if len(trainable) > 1:
            options = (f"-s STRUCTOR_VERTICAL={s.reference}" for s in trainable)
            raise SettingError(
                f"This command takes one vertical: add {' or '.join(options)}. "
                "It skips the rows whose `vertical` column names another. To train one "
                "model on several, set STRUCTOR_MODEL to the previous result."
            )
        if len(schemas) > 1:
            self.settings.set("STRUCTOR_VERTICAL", trainable[0].reference, "cmdline")
        # Unselected fields would be scored as misses, and accepted as absent.
        self.settings.set("STRUCTOR_FIELDS", None, "cmdline")
        return trainable[0]

    def find_base_model(self, output_directory: Path) -> Checkpoint:
        """STRUCTOR_MODEL may name `output_directory` before it exists."""
        is_output = get_model_directory(self.settings) == output_directory
        is_pending = is_output and not is_model(output_directory)
        return Checkpoint.find(None if is_pending else self.settings["STRUCTOR_MODEL"])

    def load_stored_pages(self, sites: set[str] | None = None) -> list[Page]:
        if (store := open_existing_store(get_store_location(self.settings))) is None:
            return []
        try:
            # A page is stored once per vertical.
            return list({p.url: p for p in load_stored_pages(store, sites)}.values())
        finally:
            store.close()

    def load_row_pages(
        self, rows: list[LabelRow], problems: list[str]
    ) -> tuple[dict[LabelRow, Page], list[Page]]:
        """Return each row's page, and the stored pages of the rows' sites."""
        pages = load_saved_pages(rows, problems)
        sites = {(page or Page(row.url, "")).site for row, page in pages.items()}
        stored_pages = self.load_stored_pages(sites)
        pages |= match_stored_pages([r for r in pages if not pages[r]], stored_pages)
        fetched = self._fetch_pages([row.url for row in pages if not pages[row]])
        loaded = {}
        for row, page in pages.items():
            if isinstance(result := page or fetched[row.url], Page):
                loaded[row] = result
            else:
                problems.append(f"{row.origin}: cannot fetch {row.url}: {result}.")
        return loaded, stored_pages

    def _fetch_pages(self, urls: list[str]) -> dict[str, Page | str]:
        """Return each URL's page or error message."""
        results: dict[str, Page | str] = dict.fromkeys(urls, "the crawl ended first")
        if results and self.crawler_process:
            print_notice(f"Pages to fetch: {len(results)}")
            self.crawler_process.crawl(FetchSpider, results=results)
            # Scrapy's handlers would outlive the crawl, and swallow Ctrl-C in training.
            self.crawler_process.start(install_signal_handlers=False)
        return results
