"""`scrapy structor-eval`"""

from argparse import Namespace
from pathlib import Path

from scrapy.exceptions import UsageError

from scrapy_structor.commands.labelled import (
    LabelsCommand,
    build_label_error,
    print_notice,
)
lazy from scrapy_structor.crawl.settings import create_extractor, get_min_confidence
lazy from scrapy_structor.labels.label import LabelledPage
lazy from scrapy_structor.labels.reader import read_rows
lazy from scrapy_structor.labels.validation import validate_rows
lazy from scrapy_structor.storage.checkpoint import Checkpoint
lazy from scrapy_structor.training.scoring import get_extracted_values, score_values


class Command(LabelsCommand):
    def syntax(self) -> str:
        return "LABELS [-s STRUCTOR_MODEL=DIRECTORY]"

    def short_desc(self) -> str:
        return "Score a model on labelled pages"

    def execute(self, args: list[str], opts: Namespace) -> None:
        if len(args) != 1:
            raise UsageError
        path = Path(args[0]).expanduser()
        schema = self.load_schema()
        # Invalid settings fail before any fetch.
        Checkpoint.find(self.settings["STRUCTOR_MODEL"])
        get_min_confidence(self.settings)
        problems: list[str] = []
        warnings: list[str] = []
        row_pages, _ = self.load_row_pages(read_rows(path, schema, problems), problems)
        if not (problems or any(row.texts for row in row_pages)):
            problems.append("No row has a value for any field.")
        has_files = any(page.url.startswith("file:") for page in row_pages.values())
        if has_files and self.settings["STRUCTOR_ALLOW"]:
            print_notice(
                "Warning: STRUCTOR_ALLOW is ignored, since some rows have no url."
            )
            self.settings.set("STRUCTOR_ALLOW", None, "cmdline")
        # The store must neither affect the score nor be changed by it.
        with create_extractor(self.settings, with_store=False) as extractor:
            # Extracting first is faster: only the misses are searched for on the page.
            unlabelled = [LabelledPage(page, {}) for page in row_pages.values()]
            values = {} if problems else get_extracted_values(extractor, unlabelled)
            pages = list(validate_rows(row_pages, schema, problems, warnings, values))
            if problems:
                raise build_label_error(problems + warnings, path)
            warnings += (
                f"{page.origin}: STRUCTOR_ALLOW excludes {page.page.url}."
                for page in pages
                if page.is_detail
                and extractor.get_declared_page_type(page.page.url) is False
            )
        for warning in warnings:
            print_notice(f"Warning: {warning}")
        print(score_values(schema.fields, pages, values).format_report())
