"""`scrapy structor-sites`"""

import json
import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing
from functools import cached_property
from pathlib import Path
lazy from difflib import get_close_matches

from scrapy.exceptions import UsageError

from scrapy_structor.commands.base import StructorCommand
from scrapy_structor.errors import SettingError
lazy from scrapy_structor.crawl.settings import get_min_confidence, get_store_location
lazy from scrapy_structor.dom.page import parse_site_name
lazy from scrapy_structor.extraction.export import generate_module_source
lazy from scrapy_structor.extraction.options import (
    load_verticals,
    narrow_schema,
    parse_field_names,
)
lazy from scrapy_structor.extraction.summary import format_summary, summarize_site
lazy from scrapy_structor.induction.template import MIN_PAGES_TO_COMPILE, Template
lazy from scrapy_structor.monitoring.history import HistoryStore
lazy from scrapy_structor.monitoring.report import REPORT_PREFIX, render_report
lazy from scrapy_structor.schema.item_schema import ItemSchema
lazy from scrapy_structor.storage.checkpoint import Checkpoint
lazy from scrapy_structor.storage.factory import Store, open_existing_store, open_store
lazy from scrapy_structor.storage.records import (
    get_group,
    get_site_name,
    list_site_groups,
    load_templates,
)
lazy from scrapy_structor.verticals import load_built_in_verticals

_EMPTY_STORE_MESSAGE = (
    "The store knows no site. Crawl first, run this in the project's directory, or set "
    "STRUCTOR_STORE."
)


class Command(StructorCommand):
    requires_crawler_process = False
    _store: Store

    def syntax(self) -> str:
        return (
            "[SITE...] [--json | --html FILE] [--check] | SITE... --accept | "
            "SITE... --forget | SITE --export FILE.py"
        )

    def short_desc(self) -> str:
        return "Show, check, export or forget what the store has of each site"

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--check",
            action="store_true",
            help="exit with status 1 if a site's last crawl regressed",
        )
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--json", action="store_true", help="print a JSON list")
        action.add_argument(
            "--html", type=Path, metavar="FILE", help="write a report with trends"
        )
        action.add_argument(
            "--accept",
            action="store_true",
            help="make the sites' last crawls their baseline",
        )
        action.add_argument(
            "--forget", action="store_true", help="delete the sites from the store"
        )
        action.add_argument(
            "--export", type=Path, metavar="FILE", help="write its selectors as Python"
        )

    def execute(self, args: list[str], opts: Namespace) -> None:
        _check_usage(args, opts)
        location = get_store_location(self.settings)
        self._store = open_existing_store(location) or open_store()
        with closing(self._store):
            history = HistoryStore(self._store)
            stored_groups = list_site_groups(self._store)
            sites = _resolve_sites(
                args, {*map(get_site_name, stored_groups), *history.list_sites()}
            )
            groups = [group for group in stored_groups if get_site_name(group) in sites]
            if opts.forget:
                self._forget_sites(sites, groups, history)
            elif opts.accept:
                for site in sorted(sites):
                    history.accept_last_crawl(site)
                    print(f"The baseline of {site} now starts with its last crawl.")
            elif opts.export:
                [site] = sites
                self._export_site(site, groups, opts.export.expanduser())
            elif opts.html:
                report = render_report(history.load(sites))
                _write_file(opts.html.expanduser(), report, REPORT_PREFIX, "report")
                print(f"Wrote {opts.html}.", file=sys.stderr)
            elif opts.json or not opts.check:
                self._print_summaries(groups, opts.json, with_selectors=bool(args))
            if opts.check:
                self._check_sites(sites, history, is_stdout_taken=opts.json)

    def _print_summaries(
        self, groups: list[str], as_json: bool, with_selectors: bool
    ) -> None:
        schemas = _match_schemas(
            groups, load_built_in_verticals() + self._configured_schemas
        )
        summaries = [
            summary
            | {
                "in_use": group in schemas,
                "up_to_date": group in schemas
                and self._load_templates(group, schemas[group]) is not None,
            }
            for group in groups
            if (summary := summarize_site(self._store, group))
        ]
        summaries.sort(key=lambda summary: (summary["site"], not summary["in_use"]))
        if as_json:
            print(json.dumps(summaries, indent=2))
            return
        blocks = ("\n".join(format_summary(s, with_selectors)) for s in summaries)
        print("\n\n".join(blocks) or _EMPTY_STORE_MESSAGE)

    def _check_sites(
        self, sites: set[str], history: HistoryStore, is_stdout_taken: bool
    ) -> None:
        if not sites:  # a scheduled check of the wrong store must not pass
            raise SettingError(_EMPTY_STORE_MESSAGE)
        output = sys.stderr if is_stdout_taken else sys.stdout
        checked_sites, regressed_sites = set(), set()
        for site in sorted(sites):
            for key, (*_, last) in sorted(history.load([site]).items()):
                checked_sites.add(site)
                for regression in last.regressions:
                    regressed_sites.add(site)
                    print(last.describe_regression(key, regression), file=output)
        counts = f"{len(regressed_sites):,} of {len(checked_sites):,}"
        print(f"Sites whose last crawl regressed: {counts}.", file=output)
        self.exitcode = int(bool(regressed_sites))

    def _forget_sites(
        self, sites: set[str], groups: list[str], history: HistoryStore
    ) -> None:
        for group in groups:
            with self._store.locked(group):
                self._store.delete(group)
        for site in sites:
            history.delete(site)
        print(f"Forgot {', '.join(sorted(sites))}.")

    def _export_site(self, site: str, groups: list[str], path: Path) -> None:
        schemas = _match_schemas(
            groups, self._configured_schemas or load_built_in_verticals()
        )
        candidates = {
            schema: templates
            for group, schema in schemas.items()
            if (templates := self._load_templates(group, schema)) is not None
        }
        if not candidates:
            raise SettingError(
                f"{site} was learned with another model or vertical. Crawl it again, "
                "or set STRUCTOR_VERTICAL and STRUCTOR_MODEL as in its crawl."
            )
        if len(candidates) > 1:
            names = ", ".join(sorted(schema.name for schema in candidates))
            raise SettingError(f"Set STRUCTOR_VERTICAL: {site} was learned as {names}.")
        [(schema, templates)] = candidates.items()
        if not templates:
            raise SettingError(
                f"{site} has no compiled selectors. They take {MIN_PAGES_TO_COMPILE} "
                "detail pages of one template that agree: crawl more of it."
            )
        if not (templates := [t for t in templates if t.known.required is not None]):
            raise SettingError(
                f"The model has not checked the selectors of {site} against the "
                "structure of its pages. Crawl one of its detail pages again."
            )
        min_confidence = get_min_confidence(self.settings)
        source = generate_module_source(site, schema, templates, min_confidence)
        _write_file(path, source, source.partition("\n")[0], "export")
        print(f"Wrote {path}. Its extract(url, html) gives an item.", file=sys.stderr)
        if problem := _find_import_problem(path):
            print(f"Rename it before you import it: {problem}.", file=sys.stderr)

    def _load_templates(self, group: str, schema: ItemSchema) -> list[Template] | None:
        return load_templates(
            self._store,
            get_site_name(group),
            schema,
            self._checkpoint.network_fingerprint,
            self._checkpoint.rule_sets,
        )

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        return Checkpoint.find(self.settings["STRUCTOR_MODEL"])

    @cached_property
    def _configured_schemas(self) -> list[ItemSchema]:
        if not (value := self.settings["STRUCTOR_VERTICAL"]):
            return []
        schemas = load_verticals(value)
        names = parse_field_names(self.settings["STRUCTOR_FIELDS"], schemas)
        return [narrow_schema(schema, names) for schema in schemas]


def _check_usage(args: list[str], opts: Namespace) -> None:
    if (opts.forget or opts.accept) and not args:
        problem = f"name the sites to {'forget' if opts.forget else 'accept'}"
    elif opts.export and len(args) != 1:
        problem = "name one site to export"
    elif opts.check and (opts.forget or opts.accept or opts.export):
        problem = "--check can be combined only with --json or --html"
    else:
        return
    raise UsageError(problem, print_help=False)


def _resolve_sites(names: list[str], known_sites: set[str]) -> set[str]:
    """Returns all the known sites if there are no `names`."""
    sites = {n if n in known_sites else parse_site_name(n): n for n in names}
    if sites and not known_sites:
        raise SettingError(_EMPTY_STORE_MESSAGE)
    for site in sites.keys() - known_sites:
        matches = get_close_matches(site, known_sites, 1)
        hint = f" Did you mean {matches[0]}?" if matches else ""
        raise SettingError(f"The store does not know {sites[site]}.{hint}")
    return set(sites) or known_sites


def _match_schemas(
    groups: list[str], schemas: list[ItemSchema]
) -> dict[str, ItemSchema]:
    """Returns, by group, the schema with which a crawl would continue it."""
    return {
        group: schema
        for schema in schemas
        for group in groups
        if group == get_group(get_site_name(group), schema)
    }


def _find_import_problem(path: Path) -> str | None:
    if path.suffix != ".py" or not path.stem.isidentifier():
        return "a module's name is like my_site.py"
    # A project is often named after its site.
    if (path.with_suffix("") / "__init__.py").exists():
        return f"the package {path.stem} beside it would be imported instead"
    return None


def _write_file(path: Path, text: str, prefix: str, file_type: str) -> None:
    """Replaces an existing file only if it starts with `prefix`, as our own do."""
    try:
        content = path.read_bytes() if path.is_file() else b""
        if content and not content.startswith(prefix.encode()):
            raise SettingError(
                f"{path} exists, and is no {file_type}. Give another name."
            )
        path.write_text(text, "utf-8", errors="replace", newline="\n")
    except OSError as error:
        raise SettingError(f"Cannot write {path}: {error.strerror}.") from None
