"""`scrapy structor-train`"""

import gc
import signal
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from scrapy.exceptions import UsageError

from scrapy_structor.commands.labelled import (
    LabelsCommand,
    build_label_error,
    format_model_setting,
    print_notice,
    resolve_output_directory,
)
from scrapy_structor.errors import LabelError, SettingError
lazy from scrapy_structor.crawl.settings import get_min_confidence
lazy from scrapy_structor.crawl.sources import list_source_urls
lazy from scrapy_structor.dom.page import SUFFIXES
lazy from scrapy_structor.labels.label import LabelledPage
lazy from scrapy_structor.labels.pages import iter_unlabelled_peers
lazy from scrapy_structor.labels.reader import LabelRow, read_rows
lazy from scrapy_structor.labels.structured_data import add_structured_data_labels
lazy from scrapy_structor.labels.validation import validate_rows
lazy from scrapy_structor.model.device import check_device
lazy from scrapy_structor.schema.item_schema import ItemSchema
lazy from scrapy_structor.storage.checkpoint import Checkpoint
lazy from scrapy_structor.storage.model_directory import is_model
lazy from scrapy_structor.training.scope import describe_changes
lazy from scrapy_structor.training.trainer import Trainer, split_holdout

_MAX_PRINTED_MISSES = 10
_MIN_FEED_ROWS = 50
_GC_THRESHOLD = 100_000  # allocations; the default rescans the pages' trees too often


class Command(LabelsCommand):
    def syntax(self) -> str:
        return "LABELS -o DIRECTORY | --from-markup [SOURCE...] -o DIRECTORY"

    def short_desc(self) -> str:
        return "Train the model on a few labelled pages"

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "-o", "--output", type=Path, metavar="DIRECTORY", help="the model to write"
        )
        parser.add_argument(
            "--from-markup",
            action="store_true",
            help="take labels from the pages' JSON-LD and microdata. A SOURCE is a "
            "labels file, a saved page, a directory or a URL; by default the store",
        )

    def execute(self, args: list[str], opts: Namespace) -> None:
        if not (args or opts.from_markup):
            raise UsageError
        if not opts.output:
            raise UsageError("name the model to write: -o DIRECTORY", print_help=False)
        gc.set_threshold(_GC_THRESHOLD)
        schema = self.load_schema()
        check_device(device := self.settings["STRUCTOR_DEVICE"])
        min_confidence = get_min_confidence(self.settings)
        directory = resolve_output_directory(opts.output)
        base_model = self.find_base_model(directory)
        if is_model(directory) and base_model.directory.resolve() != directory:
            print_notice(
                f"This replaces the model in {directory}, and all its rules. "
                "To add to it instead, set STRUCTOR_MODEL to that directory."
            )
        trainer = Trainer(schema, base_model, device, min_confidence)
        pages = self._load_labelled_pages(args, trainer, opts.from_markup)

        _exit_on_signals()
        old_rules = base_model.rule_sets
        holdout = split_holdout(pages, by_site=opts.from_markup)
        page_count = sum(bool(page.labels) for page in pages)
        if scores := trainer.train(pages, directory, holdout):
            print(f"On {len(holdout)} of the {page_count} labelled pages, held out:\n")
            print(scores.format_report(_MAX_PRINTED_MISSES))
            print(f"\nThe saved model was trained on all {page_count}.")
        else:
            print("There are too few pages to hold one out for scoring.")
        new_rules = Checkpoint.find(directory).rule_sets
        print("", *describe_changes(old_rules, new_rules, schema), "", sep="\n")
        print(f"To use it, add to settings.py:\n\n{format_model_setting(directory)}")

    def _load_labelled_pages(
        self, sources: list[str], trainer: Trainer, from_markup: bool
    ) -> list[LabelledPage]:
        schema = trainer.schema
        problems: list[str] = []
        rows = _read_sources(sources, schema, from_markup, problems)
        row_pages, stored_pages = self.load_row_pages(rows, problems)
        # In a long feed, extracting is faster than searching each page for its labels.
        labelled = [page for row, page in row_pages.items() if row.texts]
        is_feed = len(labelled) >= _MIN_FEED_ROWS and not problems
        values = trainer.extract_values(labelled) if is_feed else {}
        pages = list(validate_rows(row_pages, schema, problems, problems, values))
        source_names = ", ".join(sources) or "the store"
        if problems:
            raise build_label_error(problems, source_names)
        peers = iter_unlabelled_peers(row_pages, stored_pages)
        for peer in peers if sources else self.load_stored_pages():
            pages.append(LabelledPage(peer, {}, origin="page"))
        problem = "No row has a value for any field."
        if not pages:
            problem = "It has no pages. Crawl first, or name the pages to learn from."
        elif from_markup:
            pages = add_structured_data_labels(pages, schema)
            problem = (
                f"None of its {len(pages)} pages both shows a value of {schema.name} "
                "and states it in JSON-LD or microdata."
            )
        names = {name for p in pages for name, label in p.labels.items() if label.shown}
        if not names:
            raise LabelError([problem], source_names)
        if from_markup:
            page_count = sum(bool(page.labels) for page in pages)
            print_notice(f"Found labels on {page_count} of {len(pages)} pages.")
            if missing := [
                spec.name for spec in schema.fields if spec.name not in names
            ]:
                print_notice(
                    f"The markup gave no label for {', '.join(missing)}. "
                    "A labels file can add some."
                )
        return pages


def _exit_on_signals() -> None:
    """SystemExit, unlike the default action, removes the unfinished model."""
    for number in (signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", None)):
        if number and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))


def _read_sources(
    sources: list[str], schema: ItemSchema, from_markup: bool, problems: list[str]
) -> list[LabelRow]:
    rows: list[LabelRow] = []
    for source in sources:
        path = Path(source).expanduser()
        try:
            if from_markup and (not path.is_file() or path.suffix.lower() in SUFFIXES):
                rows += (LabelRow("page", url) for url in list_source_urls(source))
            else:
                prefix = f"{source}, " if len(sources) > 1 else ""
                rows += read_rows(path, schema, problems, prefix)
        except SettingError as error:
            problems.append(str(error))
        except LabelError as error:
            problems += (f"{source}: {problem}" for problem in error.problems)
    return rows
