"""`scrapy structor-label`"""

import logging
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
lazy import threading
lazy import webbrowser
lazy from dataclasses import replace

from scrapy.exceptions import UsageError
lazy from scrapy.utils.project import get_project_settings

from scrapy_structor.commands.labelled import (
    LabelsCommand,
    format_model_setting,
    get_model_directory,
    print_notice,
    resolve_output_directory,
)
from scrapy_structor.errors import SettingError
lazy from scrapy_structor.crawl.settings import create_extractor
lazy from scrapy_structor.crawl.sources import list_source_urls
lazy from scrapy_structor.dom.page import SUFFIXES, parse_site_name
lazy from scrapy_structor.extraction.extractor import Extractor
lazy from scrapy_structor.labelling.labels_file import LabelsFile
lazy from scrapy_structor.labelling.samples import (
    Sample,
    deduplicate_samples,
    load_samples,
    sample_by_site,
)
lazy from scrapy_structor.labelling.server import run_server
lazy from scrapy_structor.labelling.session import LabellingSession
lazy from scrapy_structor.labelling.training_job import TrainingConfig
lazy from scrapy_structor.labels.reader import LabelRow
lazy from scrapy_structor.storage.checkpoint import Checkpoint
lazy from scrapy_structor.storage.model_directory import is_model


class Command(LabelsCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "LABELS [PAGES...] [options]"

    def short_desc(self) -> str:
        return "Review and correct the model's predictions in a browser"

    def long_desc(self) -> str:
        return (
            f"{self.short_desc()}. LABELS is a new or existing CSV or JSON Lines file. "
            "PAGES are saved pages or directories of them; by default, the pages that "
            "crawls have stored."
        )

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        add = parser.add_argument
        add(
            "-o",
            "--output",
            type=Path,
            metavar="DIRECTORY",
            help="the model that Train writes (default: STRUCTOR_MODEL, else a "
            "directory next to LABELS)",
        )
        add(
            "--site",
            action="append",
            metavar="HOST",
            help="offer only this site's stored pages (may be repeated)",
        )
        add(
            "--limit",
            type=int,
            default=200,
            metavar="N",
            help="offer at most N pages besides the labelled ones (default: 200)",
        )
        add("--port", type=int, default=0, help="default: a free port")
        add("--no-browser", action="store_true", help="only print the URL")

    def execute(self, args: list[str], opts: Namespace) -> None:
        if not args:
            raise UsageError
        if opts.limit < 1:
            raise SettingError(f"--limit takes 1 or more, not {opts.limit}.")
        if opts.site and args[1:]:
            raise SettingError("--site selects stored pages. Omit PAGES.")
        schema, path = self.load_schema(), Path(args[0]).expanduser()
        if path.is_dir() or path.suffix.lower() in SUFFIXES:
            raise SettingError(
                f"{path} is not a labels file. Name that first, as in: "
                f"scrapy structor-label labels.csv {path}"
            )
        labels_file = LabelsFile(path, schema)
        config = self._build_training_config(labels_file.path, opts)
        model = self.find_base_model(config.output_directory).directory
        samples, note = self._load_samples(labels_file, args[1:], opts)
        samples = self._apply_allow_patterns(samples, model)
        if (
            is_model(config.output_directory)
            and model.resolve() != config.output_directory
        ):
            print_notice(
                f"The model in {config.output_directory} is not in use, and Train will "
                f"replace it. To use it, add to settings.py:\n\n{config.setting}\n"
            )
        # The extractor's closing log would repeat what the page shows.
        logging.getLogger("scrapy_structor").setLevel(logging.ERROR)
        session = LabellingSession(
            schema,
            labels_file,
            samples,
            note,
            self._open_extractor,
            model,
            config,
            self._get_overrides_path(),
        )

        def announce_url(url: str) -> None:
            print_notice(f"Labelling {len(samples)} pages at {url}")
            print_notice("Each change is saved at once. Press Ctrl-C to stop.")
            if not opts.no_browser:  # some browsers block until they are closed
                threading.Thread(
                    target=webbrowser.open, args=[url], daemon=True
                ).start()

        run_server(session, opts.port, announce_url)
        if (job := session.training_job) and job.is_saved and not config.is_configured:
            print(f"\nTo use the new model, add to settings.py:\n\n{config.setting}")

    def _build_training_config(self, path: Path, opts: Namespace) -> TrainingConfig:
        default = get_model_directory(self.settings)
        shipped = Checkpoint.find().directory.resolve()
        if not (default and is_model(default) and default != shipped):
            default = path.with_name(f"{path.stem}-model")
        directory = resolve_output_directory(opts.output or default)
        command = [sys.executable, "-m", "scrapy", "structor-train", str(path)]
        command += [f"--output={directory}", "--loglevel=WARNING"]
        command += (f"--set={setting}" for setting in opts.set)
        is_configured = get_model_directory(get_project_settings()) == directory
        setting = format_model_setting(directory)
        return TrainingConfig(command, directory, setting, is_configured)

    def _load_samples(
        self, labels_file: LabelsFile, sources: list[str], opts: Namespace
    ) -> tuple[list[Sample], str]:
        """Return the labelled pages and a sample of the others, and a note on that."""
        problems: list[str] = []
        samples = load_samples(labels_file.rows, problems)
        if sources:
            urls = [url for source in sources for url in list_source_urls(source)]
            if remote := [url for url in urls if not url.startswith("file:")]:
                raise SettingError(f"{remote[0]} is not a saved page. Crawl it first.")
            chosen = sample_by_site(
                urls, lambda url: url.rpartition("/")[0], opts.limit
            )
            samples += load_samples([LabelRow("page", url) for url in chosen], problems)
            page_count, notes = len(urls), []
        else:
            sites = set(map(parse_site_name, opts.site)) if opts.site else None
            samples = [s for s in samples if not sites or s.page.site in sites]
            pages = self.load_stored_pages(sites)
            samples += map(Sample, sample_by_site(pages, lambda p: p.site, opts.limit))
            page_count = len(pages)
            notes = ["A sample of the crawled pages, from the store."] if pages else []
        for problem in problems:
            print_notice(f"Warning: {problem}")
        if not samples:
            scope = f" of {', '.join(opts.site)}" if opts.site else ""
            raise SettingError(
                f"There are no pages{scope} to label. Crawl first, or name a directory "
                "of saved pages after the labels file."
            )
        if page_count > opts.limit:
            notes.append(
                f"Of {page_count} pages, {opts.limit} are offered: see --limit."
            )
        if note := " ".join(notes):
            print_notice(note)
        return deduplicate_samples(samples), note

    def _apply_allow_patterns(self, samples: list[Sample], model: Path) -> list[Sample]:
        """Apply STRUCTOR_ALLOW to the samples with a web URL, and then unset it."""
        allowed = []
        with self._open_extractor(model) as extractor:
            for sample in samples:
                url = sample.page.url
                is_file = url.startswith("file:")
                is_detail = None if is_file else extractor.get_declared_page_type(url)
                if is_detail:
                    sample.page = replace(sample.page, is_detail=True)
                if is_detail is not False:
                    allowed.append(sample)
        if not allowed:
            raise SettingError("STRUCTOR_ALLOW excludes every page.")
        self.settings.set("STRUCTOR_ALLOW", None, "cmdline")
        return allowed

    def _get_overrides_path(self) -> Path | None:
        path = self.settings["STRUCTOR_OVERRIDES"]
        return Path(path).expanduser().resolve() if path else None

    def _open_extractor(self, model: Path) -> Extractor:
        """The store is neither used nor changed."""
        settings = self.settings.copy()
        settings.set("STRUCTOR_MODEL", model, "cmdline")
        if (path := self._get_overrides_path()) and not path.exists():
            settings.set("STRUCTOR_OVERRIDES", None, "cmdline")  # until one is saved
        return create_extractor(settings, with_store=False)
