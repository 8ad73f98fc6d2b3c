"""Running a model on the samples in a background thread."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, takewhile

from scrapy_structor.dom.document import Document
from scrapy_structor.dom.page import Page
from scrapy_structor.errors import StructorError
from scrapy_structor.extraction.extractor import Extractor
from scrapy_structor.induction.clustering import cluster_by_template
from scrapy_structor.induction.template_rules import isolate_url
from scrapy_structor.labelling.samples import Sample
from scrapy_structor.selectors.extracted_value import ExtractedValue, ExtractedValues
from scrapy_structor.training.scoring import get_item_value

logger = logging.getLogger(__name__)

_MAX_STANDALONE_PAGES = 24  # per site, as each costs a pass of the model


@dataclass
class Prediction:
    voted: ExtractedValues | None  # as in a crawl; None if the page gives no item
    standalone: ExtractedValues = field(default_factory=dict)  # without peers or vote
    template_index: int = 0  # within its site
    overridden_names: Collection[str] = ()  # by STRUCTOR_OVERRIDES


class PredictionJob(threading.Thread):
    """Other threads may read `predictions` while it runs."""

    def __init__(
        self, samples: Sequence[Sample], open_extractor: Callable[[], Extractor]
    ) -> None:
        super().__init__()
        self._samples, self._open_extractor = samples, open_extractor
        self._site_numbers = count()
        self._step_count = 0  # two per sample
        self.predictions: dict[Sample, Prediction] = {}
        self.has_voted = threading.Event()  # set once every sample has a prediction
        self.is_cancelled = False
        self.error = ""

    @property
    def progress(self) -> float | None:
        """From 0 to 1, or None once it has ended."""
        return self._step_count / (2 * len(self._samples)) if self.is_alive() else None

    def run(self) -> None:
        samples_by_site = defaultdict(list)
        for sample in self._samples:
            samples_by_site[sample.page.site].append(sample)
        try:
            with self._open_extractor() as extractor:
                for samples in self._until_cancelled(samples_by_site.values()):
                    self._predict_site(extractor, samples)
                self.has_voted.set()
                for samples in self._until_cancelled(samples_by_site.values()):
                    self._assign_templates(samples)
                    self._predict_standalone(extractor, samples)
        except Exception as error:
            self.error = str(error) or repr(error)
            is_unexpected = not isinstance(error, StructorError)
            logger.error("Cannot run the model: %s", error, exc_info=is_unexpected)
        self.has_voted.set()

    def _until_cancelled[T](self, items: Iterable[T]) -> Iterator[T]:
        return takewhile(lambda _: not self.is_cancelled, items)

    def _predict_site(self, extractor: Extractor, samples: list[Sample]) -> None:
        pages = {sample.page: sample for sample in samples}
        names = extractor.overrides.get_overridden_fields(samples[0].page.site)
        for page, values in self._extract_values(extractor, list(pages)):
            self.predictions[pages.pop(page)] = Prediction(
                values, overridden_names=names
            )
            self._step_count += 1
        self.predictions |= {sample: Prediction(None) for sample in pages.values()}
        self._step_count += len(pages)

    def _assign_templates(self, samples: list[Sample]) -> None:
        def get_fingerprint(sample: Sample) -> frozenset[int]:
            self._step_count += 1
            try:
                return Document(sample.page).dom_fingerprint
            except ValueError:  # the extractor skipped it too
                return frozenset()

        groups = cluster_by_template(self._until_cancelled(samples), get_fingerprint)
        for index, group in enumerate(groups):
            for sample in group:
                self.predictions[sample].template_index = index

    def _predict_standalone(self, extractor: Extractor, samples: list[Sample]) -> None:
        """Predict the least confident pages again, each as a site's only page."""

        def get_min_confidence(sample: Sample) -> float:
            values = (self.predictions[sample].voted or {}).values()
            return min((value.confidence for value in values), default=0)

        if len(samples) == 1 and self.predictions[samples[0]].voted:
            return
        pages = {}
        for sample in sorted(samples, key=get_min_confidence)[:_MAX_STANDALONE_PAGES]:
            url = isolate_url(sample.page.url, next(self._site_numbers))
            pages[replace(sample.page, url=url, is_detail=True)] = sample
        for page, values in self._extract_values(extractor, pages):
            self.predictions[pages[page]].standalone = values

    def _extract_values(
        self, extractor: Extractor, pages: Iterable[Page]
    ) -> Iterator[tuple[Page, ExtractedValues]]:
        for job, _ in extractor.process_pages(self._until_cancelled(pages)):
            # The copies do not keep the page's tree in memory.
            values = {
                spec.name: ExtractedValue(value, extracted.confidence, extracted.xpath)
                for spec in extractor.vertical.fields
                if (value := get_item_value(job.extracted_values, spec))
                for extracted in [job.extracted_values[spec.name]]
            }
            yield job.origin, values
