"""Extracts a batch of pages with the model, and learns their sites' selectors."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Lock

from scrapy_structor.dom.document import Document
from scrapy_structor.dom.page import Page
from scrapy_structor.dom.peers import find_peers
from scrapy_structor.errors import StructorError
from scrapy_structor.extraction.diagnosis import FAILED, explain_no_item
from scrapy_structor.extraction.listings import extract_listing
from scrapy_structor.extraction.page_queue import PAGES_PER_VOTE, ExtractionJob, SiteKey
from scrapy_structor.extraction.results import (
    BatchResult,
    Guesses,
    Outcome,
    PageResult,
    SiteUpdate,
    isolate_page_error,
)
from scrapy_structor.extraction.selector_cache import SelectorCache
from scrapy_structor.extraction.site import Site
from scrapy_structor.induction.template import MIN_PAGES_TO_COMPILE, Template
from scrapy_structor.model.prediction import FieldPredictions
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.storage.checkpoint import Checkpoint
from scrapy_structor.storage.records import get_group
from scrapy_structor.storage.store import Store
lazy from scrapy_structor.extraction.rule_predictor import RulePredictor
lazy from scrapy_structor.model.predictor import PagePrediction, PreparedPage

logger = logging.getLogger(__name__)

type _Predictions = dict[tuple[Document, ItemSchema], PagePrediction]


@dataclass
class _Batch:
    keeps_documents: bool  # for the listing model, which reads the pages again
    documents: dict[Page, Document] = field(default_factory=dict)
    results: dict[ExtractionJob, PageResult] = field(default_factory=dict)
    site_updates: list[SiteUpdate] = field(default_factory=list)

    def parse_page(self, page: Page) -> Document:
        document = self.documents.get(page) or Document(page)
        if self.keeps_documents:
            self.documents[page] = document
        return document

    def isolate_error(self, job: ExtractionJob) -> AbstractContextManager[None]:
        return isolate_page_error(job, self._record_failure)

    def _record_failure(self, job: ExtractionJob) -> None:
        self.results[job] = PageResult(Outcome.FAILED, reason=FAILED)


@dataclass
class _SitePages:
    """One site's pages that need the model."""

    sites: list[Site]  # its state under each candidate vertical
    jobs: dict[Document, ExtractionJob]


class BatchProcessor:
    """Processes one batch at a time. It loads the model when a page needs it."""

    def __init__(
        self,
        store: Store,
        checkpoint: Checkpoint,
        device: str | None,
        selectors: SelectorCache,
        min_confidence: float,
    ) -> None:
        # Ablations replace these two.
        self.predictor: RulePredictor | None = None
        self.site_class = Site
        self._store, self._checkpoint, self._device = store, checkpoint, device
        self._selectors, self._min_confidence = selectors, min_confidence
        self._predictor_lock = Lock()

    def preload_model(self, verticals: Iterable[ItemSchema]) -> None:
        """`process` reports a model that fails to load."""
        with suppress(Exception), self._predictor_lock:
            for vertical in verticals:
                if not vertical.is_listing:
                    self._load_predictor().preload(vertical)

    def process(self, jobs: Sequence[ExtractionJob]) -> BatchResult:
        detail_jobs = {}
        for job in jobs:
            candidates = tuple(v for v in job.candidates if not v.is_listing)
            if candidates == job.candidates:
                detail_jobs[job] = job
            elif candidates:
                detail_jobs[job] = replace(
                    job, vertical=candidates[0], candidates=candidates
                )
        batch = _Batch(any(v.is_listing for job in jobs for v in job.candidates))
        self._process_detail_pages(list(detail_jobs.values()), batch)
        for job in jobs:
            if (detail_job := detail_jobs.get(job)) is not job:
                with batch.isolate_error(job):
                    result = batch.results[detail_job] if detail_job else None
                    batch.results[job] = extract_listing(
                        job, result, batch.parse_page, self._min_confidence
                    )
        return BatchResult(
            [batch.results[job] for job in jobs],
            batch.site_updates,
            sum(job.is_audit for job in detail_jobs.values()),
        )

    def _process_detail_pages(
        self, jobs: Sequence[ExtractionJob], batch: _Batch
    ) -> None:
        remaining = jobs
        while remaining:
            groups, remaining = self._plan_round(remaining, batch, remaining is jobs)
            small_groups = []
            for group in groups:
                # Other crawls wait for these pages' selectors instead of learning the
                # site too. Several verticals would need several locks at once.
                if (
                    self._selectors.is_enabled
                    and len(group) >= MIN_PAGES_TO_COMPILE
                    and len(group[0].candidates) == 1
                ):
                    with self._store.locked(get_group(*group[0].site)):
                        self._process_groups([group], batch)
                else:
                    small_groups.append(group)
            self._process_groups(small_groups, batch)

    def _plan_round(
        self, jobs: Sequence[ExtractionJob], batch: _Batch, may_postpone: bool
    ) -> tuple[list[list[ExtractionJob]], list[ExtractionJob]]:
        """Returns the jobs of this round by site, and those left for a later round."""
        groups: dict[object, list[ExtractionJob]] = defaultdict(list)
        expected_templates: dict[SiteKey, list[Template]] = {}
        postponed = []  # selectors may fit them after this round
        for job in jobs:
            group = groups[job.page.site, job.candidates]
            if len(group) == PAGES_PER_VOTE:
                postponed.append(job)
            elif result := self._selectors.extract_values(job):
                batch.results[job] = result
            elif may_postpone and self._will_selectors_fit(job, expected_templates):
                postponed.append(job)
            else:
                group.append(job)
        return list(filter(None, groups.values())), postponed

    def _will_selectors_fit(
        self, job: ExtractionJob, expected_templates: dict[SiteKey, list[Template]]
    ) -> bool:
        """Returns whether they will, if the model confirms them on the earlier pages.

        `expected_templates` has the templates as they would be then, and gains the
        features of this page.
        """
        if not self._selectors.is_enabled or job.is_audit:
            return False
        for vertical in job.candidates:
            if (site := (job.page.site, vertical)) not in expected_templates:
                expected_templates[site] = list(self._selectors.get_templates(site))
            for index, template in enumerate(templates := expected_templates[site]):
                with suppress(Exception):  # `_find_pending_pages` reports it
                    selection = template.select(job.page, vertical)
                    if template.has_enough_values(selection):
                        if template.is_known(selection):
                            return True
                        known = template.known.require(selection.requirable_features)
                        known = known.add(selection.features)
                        templates[index] = replace(template, known=known)
                        return False
        return False

    def _process_groups(self, groups: list[list[ExtractionJob]], batch: _Batch) -> None:
        pending = [self._find_pending_pages(jobs, batch) for jobs in groups]
        if not (pending := [pages for pages in pending if pages.jobs]):
            return
        with self._predictor_lock:
            predictor = self._load_predictor()
        try:
            self._run_model(predictor, pending, batch)
        except StructorError:
            raise
        except Exception:  # find the page at fault
            for pages in pending:
                for document, job in pages.jobs.items():
                    if job not in batch.results:
                        with batch.isolate_error(job):
                            single = _SitePages(pages.sites, {document: job})
                            self._run_model(predictor, [single], batch)

    def _find_pending_pages(
        self, jobs: list[ExtractionJob], batch: _Batch
    ) -> _SitePages:
        """Answers the jobs that the store's current state can, and parses the rest."""
        sites = [self._open_site(jobs[0].page.site, v) for v in jobs[0].candidates]
        pending = _SitePages(sites, {})
        for job in jobs:
            with batch.isolate_error(job):
                if result := self._selectors.extract_values(job) or self._recall_page(
                    sites, job, document := batch.parse_page(job.page)
                ):
                    batch.results[job] = result
                else:
                    pending.jobs[document] = job
        return pending

    def _recall_page(
        self, sites: list[Site], job: ExtractionJob, document: Document
    ) -> PageResult | None:
        """Returns the stored result for this page, or for its whole layout."""
        if not self._selectors.is_enabled or job.is_audit:
            return None
        if not job.page.is_detail and all(
            site.layouts.is_known_non_detail(document, site.vertical) for site in sites
        ):
            is_audit = self._selectors.start_audit(job, job.site)
            return None if is_audit else _reject_page(document, job)
        for site in sites:
            if (values := site.get_cached_values(document)) is not None:
                return PageResult(Outcome.REMEMBERED, site.vertical, values)
        return None

    def _run_model(
        self, predictor: RulePredictor, pending: list[_SitePages], batch: _Batch
    ) -> None:
        for site in (site for pages in pending for site in pages.sites):
            if site.is_outdated:
                _relearn_site(predictor, site)
        prepared = (
            page
            for pages in pending
            for document in pages.jobs
            for page in _prepare_page(predictor, document, pages, batch)
        )
        predictions = {
            (page.document, page.vertical): prediction
            for page, prediction in predictor.predict_with_rules(prepared)
        }
        for pages in pending:
            self._learn_pages(pages, predictions, batch)

    def _learn_pages(
        self, pages: _SitePages, predictions: _Predictions, batch: _Batch
    ) -> None:
        jobs = {d: job for d, job in pages.jobs.items() if job not in batch.results}
        detail_pages = {
            site: site.layouts.find_detail_pages(
                {d: predictions[d, site.vertical].detail_probability for d in jobs},
                site.vertical,
            )
            for site in pages.sites
        }
        assigned: dict[Site, dict[Document, FieldPredictions]] = defaultdict(dict)
        for document in jobs:
            site = max(
                pages.sites,
                key=lambda site: (
                    document in detail_pages[site],
                    predictions[document, site.vertical].detail_probability,
                ),
            )
            if document in detail_pages[site] or document.page.is_detail:
                assigned[site][document] = predictions[
                    document, site.vertical
                ].candidates
        for site in pages.sites:
            own = assigned[site]
            with site.edit():
                audited = [document for document in own if jobs[document].is_audit]
                learned = site.learn(own, own.keys() - detail_pages[site], audited)
            for document, values in learned.items():
                probability = predictions[document, site.vertical].detail_probability
                batch.results[jobs[document]] = PageResult(
                    Outcome.MODEL, site.vertical, values, probability
                )
            self._selectors.set_templates(
                (site.name, site.vertical), site.compiled_templates
            )
            batch.site_updates.append(_describe_update(site, list(own.values())))
        for document, job in jobs.items():
            if job not in batch.results:
                with batch.isolate_error(job):
                    batch.results[job] = _resolve_doubted_page(pages, document)

    def _load_predictor(self) -> RulePredictor:
        if self.predictor is None:
            self.predictor = RulePredictor(self._checkpoint, self._device)
        self._selectors.is_model_loaded = True
        return self.predictor

    def _open_site(self, name: str, vertical: ItemSchema) -> Site:
        fingerprint = self._checkpoint.network_fingerprint
        rule_sets = self._checkpoint.rule_sets
        site = self.site_class(self._store, name, vertical, fingerprint, rule_sets)
        self._selectors.set_templates((name, vertical), site.compiled_templates)
        return site


def _prepare_page(
    predictor: RulePredictor, document: Document, pages: _SitePages, batch: _Batch
) -> list[PreparedPage]:
    """Returns the model's input for each candidate vertical, or none on an error."""
    with batch.isolate_error(pages.jobs[document]):
        # The verticals share one set of peers, and so the features of the page.
        sources = [site for site in pages.sites if site.templates] or pages.sites[:1]
        documents = list(pages.jobs)
        peers = max((site.find_peers(document, documents) for site in sources), key=len)
        return [predictor.prepare(document, peers, s.vertical) for s in pages.sites]
    return []


def _resolve_doubted_page(pages: _SitePages, document: Document) -> PageResult:
    """Selectors from the vote may fit a page that the page classifier rejected."""
    for site in pages.sites:
        if (values := site.extract(document.page)) is not None:
            return PageResult(Outcome.MODEL, site.vertical, values)
    return _reject_page(document, pages.jobs[document])


def _reject_page(document: Document, job: ExtractionJob) -> PageResult:
    reason = explain_no_item(document, job.candidates)
    return PageResult(Outcome.NOT_DETAIL, reason=reason)


def _describe_update(site: Site, predictions: list[FieldPredictions]) -> SiteUpdate:
    guesses: Guesses = {}
    for name, candidates in (pair for page in predictions for pair in page.items()):
        for best in candidates[:1]:
            guess = best.confidence, " | ".join(best.value.texts)[:60]
            guesses[name] = max(guess, guesses.get(name, guess))
    return SiteUpdate(
        (site.name, site.vertical),
        is_new=bool(predictions) and not site.was_compiled,
        is_compiled=site.is_compiled,
        has_changed=site.has_changed,
        failed_audits=site.failed_audits,
        guesses=guesses,
    )


def _relearn_site(predictor: RulePredictor, site: Site) -> None:
    with site.edit():
        page_count = site.relearn(partial(_predict_stored, predictor, site.vertical))
    if page_count:
        logger.info(
            "Relearned %s (%s) from %d stored pages: the model has changed",
            site.name,
            site.vertical.name,
            page_count,
        )


def _predict_stored(
    predictor: RulePredictor, vertical: ItemSchema, documents: list[Document]
) -> dict[Document, PagePrediction]:
    """Predicts one template's stored pages, with each other as peers."""

    def prepare_pages() -> Iterator[PreparedPage]:
        for document in documents:
            try:
                peers = find_peers(document, documents)
                yield predictor.prepare(document, peers, vertical)
            except StructorError, MemoryError, OSError:
                raise
            except Exception:  # it would otherwise fail every new page of its site
                logger.exception("Dropped the stored page %s", document.page.url)

    return dict(predictor.predict(prepare_pages()))
