"""One site's stored state: its templates, their samples, and its other layouts."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from scrapy_structor.dom.document import Document, Outline
from scrapy_structor.dom.page import Page
from scrapy_structor.dom.peers import Peers, iter_peer_outlines
from scrapy_structor.induction.clustering import find_nearest
from scrapy_structor.induction.layouts import NON_DETAIL_THRESHOLD
from scrapy_structor.induction.rule_match import RuleMatch
from scrapy_structor.induction.site_state import SiteState
from scrapy_structor.induction.template import Template, extract_with_templates
from scrapy_structor.induction.template_rules import TemplateRules
from scrapy_structor.induction.typical_words import reweight_by_words
from scrapy_structor.model.prediction import FieldPredictions, PageSample
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.selectors.extracted_value import ExtractedValues
from scrapy_structor.storage.factory import Store
from scrapy_structor.storage.records import (
    PEERS_PREFIX,
    SAMPLE_PREFIX,
    SELECTORS_KEY,
    STATE_KEY,
    get_group,
)
from scrapy_structor.storage.revision import compute_revision
from scrapy_structor.storage.serializers import (
    deserialize_outline,
    deserialize_sample,
    deserialize_sample_page,
    deserialize_site_state,
    deserialize_values,
    serialize_sample,
    serialize_site_state,
    serialize_template,
    serialize_values,
)
lazy from scrapy_structor.induction import compiling  # a known site needs no numpy
lazy from scrapy_structor.model.predictor import PagePrediction

MAX_TEMPLATES = 16
MAX_CACHED_PAGES = 200


class Site:
    """As the store has it now. Learn and save within `edit`.

    What another revision of the model learned is hidden until `relearn` replaces it.
    """

    def __init__(
        self,
        store: Store,
        name: str,
        vertical: ItemSchema,
        model: str,
        rule_sets: Sequence[TemplateRules] = (),
    ) -> None:
        self.name, self.vertical, self._store = name, vertical, store
        self._model, self._rule_sets = model, rule_sets
        self._group = get_group(name, vertical)
        self._outlines: dict[str, Outline] = {}
        self.layouts = self._load().layouts

    def _load(self) -> SiteState:
        stored = self._store.get(self._group, STATE_KEY)
        state = deserialize_site_state(stored) if stored else SiteState()
        self._outdated_templates: list[Template] = []
        if stored and state.revision != self._compute_revision(state):
            self._outdated_templates, state = state.templates, SiteState()
        self.templates, self._cached_values = state.templates, state.cached_values
        self._unsaved: dict[str, Any] = {}
        self._delete_samples(d for t in self._outdated_templates for d in t.samples)
        self.was_compiled = self.is_compiled
        self.has_changed = False  # whether its selectors no longer fit its pages
        self.failed_audits: list[tuple[str, list[str]]] = []  # URLs and field names
        return state

    def _compute_revision(self, state: SiteState) -> str:
        return compute_revision(
            self._model,
            self._rule_sets,
            self.name,
            self.vertical,
            lambda: state.dom_fingerprints,
        )

    @contextmanager
    def edit(self) -> Iterator[None]:
        """Another crawl may have learned more of the site meanwhile."""
        with self._store.locked(self._group):
            self._load()
            yield
            self.save()

    @property
    def is_outdated(self) -> bool:
        """Whether it has stored pages that only another model has read."""
        return bool(self._outdated_templates)

    @property
    def is_compiled(self) -> bool:
        return any(template.is_compiled for template in self.templates)

    @property
    def compiled_templates(self) -> list[Template]:
        """The compiled templates, without what only learning needs."""
        return [
            replace(template, dom_fingerprint=frozenset(), samples={})
            for template in self.templates
            if template.is_compiled
        ]

    def extract(self, page: Page) -> ExtractedValues | None:
        result = extract_with_templates(self.templates, page, self.vertical)
        return result[0] if result else None

    def get_cached_values(self, document: Document) -> ExtractedValues | None:
        """The values that this very page gave before."""
        if (stored := self._cached_values.get(_get_cache_key(document))) is None:
            return None
        template = find_nearest(document.dom_fingerprint, self.templates)
        context = document.page.create_context(template.day_first if template else None)
        return deserialize_values(stored, self.vertical.fields, context)

    def find_peers(self, document: Document, batch: Sequence[Document]) -> Peers:
        """From the pages that came with it, then from the stored ones."""

        def iter_outlines() -> Iterator[Outline]:
            # Neighbours in a crawl often share a category, so the farthest come first.
            index = batch.index(document)
            indices = sorted(range(len(batch)), key=lambda other: -abs(other - index))
            yield from iter_peer_outlines(document, map(batch.__getitem__, indices))
            template = find_nearest(document.dom_fingerprint, self.templates)
            for digest in reversed(template.samples if template else {}):
                if digest not in self._outlines:
                    stored = self._store.get(self._group, PEERS_PREFIX + digest)
                    self._outlines[digest] = deserialize_outline(stored or {})
                if outline := self._outlines[digest]:
                    yield outline

        return Peers(document, iter_outlines())

    def learn(
        self,
        predictions: Mapping[Document, FieldPredictions],
        only_declared: Collection[Document] = (),
        audited: Collection[Document] = (),
    ) -> dict[Document, ExtractedValues]:
        """The pages' values, after a vote with their templates' stored pages.

        `only_declared` are those that the page classifier rejected. `audited` are those
        that the selectors fit, and that the model read as a check.
        """
        predictions = {
            d: self._reweight(by_field) for d, by_field in predictions.items()
        }
        digests = {digest for template in self.templates for digest in template.samples}
        templates, values = list(self.templates), {}
        for old, documents in self._group_by_template(predictions).items():
            samples = {
                d.digest: PageSample.from_predictions(d.page, predictions[d])
                for d in documents
            }
            audited_samples = [samples[d.digest] for d in documents if d in audited]
            template = self._audit(old, samples.values(), audited_samples)
            template = replace(
                self._update_template(template, samples, documents[0]),
                passed_classifier=old.passed_classifier
                or any(document not in only_declared for document in documents),
                detail_probability=self.layouts.get_mean_probability(documents[0]),
            )
            templates = [template, *(t for t in templates if t is not old)]
            for document in documents:
                values[document] = compiling.get_voted_values(
                    template, document.page, self.vertical, predictions[document]
                )
                self._cache_values(document, values[document])
                if (digest := document.digest) in template.samples:
                    digests.add(digest)
                    self._unsaved[SAMPLE_PREFIX + digest] = serialize_sample(
                        samples[digest]
                    )
                    self._unsaved[PEERS_PREFIX + digest] = document.outline
        # The sort is stable, so the most recent compiled templates stay.
        templates.sort(key=lambda template: not template.is_compiled)
        self.templates = templates[:MAX_TEMPLATES]
        self._delete_samples(digests.difference(*(t.samples for t in self.templates)))
        return values

    def relearn(
        self, predict: Callable[[list[Document]], dict[Document, PagePrediction]]
    ) -> int:
        """Votes again on the pages that another model stored. Returns their number."""
        digests: set[str] = set()
        for template in reversed(self._outdated_templates):
            documents = []
            for digest in template.samples:
                if stored := self._store.get(self._group, SAMPLE_PREFIX + digest):
                    with suppress(ValueError):  # the page exceeds a limit of the parser
                        document = Document(deserialize_sample_page(stored))
                        if document.digest not in digests:
                            digests.add(document.digest)
                            documents.append(document)
            predictions = predict(documents)
            probabilities = {d: p.detail_probability for d, p in predictions.items()}
            passed = self.layouts.find_detail_pages(probabilities, self.vertical)
            # Labels may have ruled out pages that the other model accepted.
            predictions_by_page = {
                document: prediction.candidates
                for document, prediction in predictions.items()
                if not template.passed_classifier
                or prediction.detail_probability >= NON_DETAIL_THRESHOLD
            }
            self.learn(predictions_by_page, predictions_by_page.keys() - passed)
        if self._outdated_templates:
            # A stored page does not say whether it was declared to be a detail page.
            self._cached_values, self._outdated_templates = {}, []
        return len(digests)

    def save(self) -> None:
        state = SiteState(
            vertical_name=self.vertical.name,
            field_names=[field.name for field in self.vertical.fields],
            templates=self.templates,
            layouts=self.layouts,
            cached_values=self._cached_values,
        )
        state.revision = self._compute_revision(state)
        self._unsaved[SELECTORS_KEY] = {
            "revision": state.revision,
            "templates": list(map(serialize_template, self.compiled_templates)),
        }
        self._unsaved[STATE_KEY] = serialize_site_state(state)
        self._store.write({(self._group, k): v for k, v in self._unsaved.items()})
        self._unsaved = {}

    def _group_by_template(
        self, predictions: Mapping[Document, FieldPredictions]
    ) -> dict[Template, list[Document]]:
        """A page that is near none of the site's templates starts a new one."""
        templates = list(self.templates)
        groups = defaultdict(list)
        for document, by_field in predictions.items():
            # No one set of selectors could serve rows in two orders.
            eligible = (
                t
                for t in templates
                if not compiling.has_moved_rows(
                    t, document.page, self.vertical, by_field
                )
            )
            if (template := find_nearest(document.dom_fingerprint, eligible)) is None:
                templates.append(template := Template(document.dom_fingerprint))
            groups[template].append(document)
        return groups

    def _audit(
        self,
        template: Template,
        samples: Iterable[PageSample],
        audited_samples: Iterable[PageSample],
    ) -> Template:
        """After one failure, all of the template's pages count as audits."""
        if template.audit_failures:
            return template.record_audit(
                bool(compiling.find_disputed_fields(template, sample, self.vertical))
                for sample in samples
            )
        for sample in audited_samples if template.is_compiled else ():
            if names := compiling.find_disputed_fields(template, sample, self.vertical):
                self.failed_audits.append((sample.page.url, names))
                return template.record_audit([True])
        return template

    def _update_template(
        self, template: Template, samples: dict[str, PageSample], example: Document
    ) -> Template:
        """Votes again, unless an audit is open or `samples` confirm the selectors."""
        if template.audit_failures:
            return template
        if confirmed := compiling.confirm_template(template, samples, self.vertical):
            return confirmed
        self.has_changed |= self.was_compiled and (
            not template.samples
            or compiling.is_outdated(template, samples, self.vertical)
        )
        stored_samples = {
            digest: deserialize_sample(stored)
            for digest in template.samples
            if (
                stored := self._unsaved.get(SAMPLE_PREFIX + digest)
                or self._store.get(self._group, SAMPLE_PREFIX + digest)
            )
        }
        match = RuleMatch.find_best(self._rule_sets, example, self.vertical)
        rules = match.rules if match else None
        return compiling.compile_template(
            template, stored_samples | samples, self.vertical, rules
        )

    def _reweight(self, predictions: FieldPredictions) -> FieldPredictions:
        """The model does not know the site's earlier values."""
        return predictions | {
            name: reweight_by_words(predictions[name], words)
            for template in reversed(self.templates)
            if template.is_compiled
            for name, words in template.typical_words.items()
        }

    def _delete_samples(self, digests: Iterable[str]) -> None:
        for digest in digests:
            self._unsaved |= {SAMPLE_PREFIX + digest: None, PEERS_PREFIX + digest: None}

    def _cache_values(
        self, document: Document, extracted_values: ExtractedValues
    ) -> None:
        self._cached_values[_get_cache_key(document)] = serialize_values(
            extracted_values
        )
        if len(self._cached_values) > MAX_CACHED_PAGES:
            del self._cached_values[next(iter(self._cached_values))]


def _get_cache_key(document: Document) -> str:
    """A page that the user once declared a detail page is none by that alone."""
    return document.digest + "!" * document.page.is_detail
