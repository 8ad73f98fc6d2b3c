"""Log lines about each site: what was learned, and why items or fields are missing."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from scrapy_structor.extraction.diagnosis import NOT_HTML
from scrapy_structor.extraction.page_queue import ExtractionJob, SiteKey
from scrapy_structor.extraction.results import Guesses, SiteUpdate
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.selectors.extracted_value import ExtractedValues

logger = logging.getLogger(__name__)

_MAX_WARNINGS = 20  # a broad crawl meets thousands of sites; the rest are INFO
_MIN_ITEMS_TO_WARN = 5  # on fewer, an empty field is nothing unusual
_MIN_GUESS_PROBABILITY = 0.05


@dataclass(slots=True)
class _FieldRecord:
    """Of one site and vertical."""

    item_count: int = 0
    filled_names: set[str] = field(default_factory=set)
    guesses: Guesses = field(default_factory=dict)
    # By field name: the highest confidence below STRUCTOR_MIN_CONFIDENCE.
    low_confidences: dict[str, float] = field(default_factory=dict)


@dataclass(slots=True)
class _RejectionRecord:
    """Of one site's pages that gave no item, by reason."""

    counts: Counter[str] = field(default_factory=Counter)
    example_urls: dict[str, str] = field(default_factory=dict)


class SiteLog:
    """Not thread-safe. `list_fields` gives the fields that a site's items can have."""

    def __init__(self, list_fields: Callable[[SiteKey], list[FieldSpec]]) -> None:
        self.learned_count = 0
        self._list_fields = list_fields
        self._fields: dict[SiteKey, _FieldRecord] = defaultdict(_FieldRecord)
        self._rejections: dict[str, _RejectionRecord] = defaultdict(_RejectionRecord)
        self._uncompiled_sites: set[SiteKey] = set()  # their line comes at the close

    def record_item(self, job: ExtractionJob, unfiltered: ExtractedValues) -> None:
        record = self._fields[job.site]
        record.item_count += 1
        record.filled_names.update(job.extracted_values)
        for name in unfiltered.keys() - record.filled_names:
            record.low_confidences[name] = max(
                unfiltered[name].confidence, record.low_confidences.get(name, 0)
            )

    def record_no_item(self, job: ExtractionJob, reason: str) -> None:
        record = self._rejections[job.page.site]
        record.counts[reason] += 1
        if reason not in record.example_urls:
            record.example_urls[reason] = redact_url(job.page.url)

    def record_update(self, update: SiteUpdate) -> None:
        site, vertical = update.site
        record = self._fields[update.site]
        for name in update.guesses.keys() - record.filled_names:
            guess = update.guesses[name]
            record.guesses[name] = max(guess, record.guesses.get(name, guess))
        for url, field_names in update.failed_audits:
            logger.warning(
                "The model and the selectors of %s (%s) disagree on %s at %s. The "
                "model reads the next pages, and relearns the site if most disagree.",
                site,
                vertical.name,
                ", ".join(field_names),
                url,
            )
        if update.has_changed:
            logger.info(
                "Learning %s (%s) again: its layout has changed, or it has a new one",
                site,
                vertical.name,
            )
        if update.is_compiled:
            self._uncompiled_sites.discard(update.site)
            if update.is_new:
                self._log_learned(update.site)
        elif update.is_new:
            self._uncompiled_sites.add(update.site)

    def record_compiled(self, site: SiteKey) -> None:
        """Another crawl may have compiled the site, and logged its line."""
        self._uncompiled_sites.discard(site)

    def log_summary(self) -> None:
        for site in sorted(self._uncompiled_sites, key=lambda site: site[0]):
            self._log_learned(site)
        lines = sorted(self._iter_problems(), key=lambda line: -line[0])
        for rank, (page_count, text) in enumerate(lines):
            is_warning = page_count and rank < _MAX_WARNINGS
            logger.log(logging.WARNING if is_warning else logging.INFO, "%s", text)
        self._uncompiled_sites.clear()
        self._fields.clear()
        self._rejections.clear()

    def _iter_problems(self) -> Iterator[tuple[int, str]]:
        """Yields each line with the number of pages that make it a warning."""
        with_items = {key: r for key, r in self._fields.items() if r.item_count}
        for key, record in with_items.items():
            count = record.item_count if record.item_count >= _MIN_ITEMS_TO_WARN else 0
            required = [f.name for f in self._list_fields(key) if not f.is_optional]
            for text in _explain_empty_fields(record, required):
                yield count, f"On {key[0]}, {text}"
        productive_sites = {site for site, _ in with_items}
        for site, rejections in self._rejections.items():
            if site not in productive_sites:
                total = rejections.counts.total()
                reasons = " ".join(
                    f"Pages such as {rejections.example_urls[reason]} "
                    f"({count} of {total}) {reason}."
                    for reason, count in rejections.counts.most_common(3)
                )
                # A host that serves only data is no site that failed.
                html_count = total - rejections.counts[NOT_HTML]
                yield html_count, f"No items from {site}: {reasons}"

    def _log_learned(self, key: SiteKey) -> None:
        filled = self._fields[key].filled_names
        names = [field.name for field in self._list_fields(key)]
        logger.info(
            "Learned %s (%s): found %s; missing %s",
            key[0],
            key[1].name,
            ", ".join(name for name in names if name in filled) or "nothing",
            ", ".join(name for name in names if name not in filled) or "nothing",
        )
        self.learned_count += 1


def redact_url(url: str) -> str:
    """Removes the parts that may hold a secret: the user information and the query."""
    scheme, host, path, *_ = urlsplit(url)
    return f"{scheme}://{host.rpartition('@')[2]}{path}"


def _explain_empty_fields(record: _FieldRecord, names: list[str]) -> Iterator[str]:
    absent = []
    for name in (name for name in names if name not in record.filled_names):
        probability, text = record.guesses.get(name, (0, ""))
        if name in record.low_confidences:
            yield (
                f"{name} was always empty. Its highest confidence, "
                f"{record.low_confidences[name]:.3f}, is below "
                "STRUCTOR_MIN_CONFIDENCE. Lower that, or label three pages with "
                "`scrapy structor-label labels.csv`."
            )
        elif probability >= _MIN_GUESS_PROBABILITY:
            yield (
                f"{name} was always empty. The best guess, {text!r} at "
                f"{probability:.2f}, was not trusted. If the pages show it, label "
                "three of them with `scrapy structor-label labels.csv`."
            )
        else:
            absent.append(name)
    if absent:
        yield (
            f"{', '.join(absent)} {'was' if len(absent) == 1 else 'were'} always "
            "empty: nothing in the HTML looks like a value. If a browser shows "
            "one, either JavaScript adds it, which takes scrapy-playwright, or it "
            "needs labels from `scrapy structor-label labels.csv`."
        )
