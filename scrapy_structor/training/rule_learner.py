"""Learning one template's rules from its labelled pages."""

import logging
import random
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, partial

from scrapy_structor.dom.page import Page
from scrapy_structor.dom.peers import find_peers
from scrapy_structor.extraction.rule_predictor import RulePredictor
from scrapy_structor.induction.clustering import cluster_by_template
from scrapy_structor.induction.compiling import compile_template, get_voted_values
from scrapy_structor.induction.rule_match import RuleMatch
from scrapy_structor.induction.template import Template
from scrapy_structor.induction.template_rules import TemplateRules
from scrapy_structor.labels.label import LabelledPage
from scrapy_structor.labels.search import LabelFinder, get_label_finder, is_implied
from scrapy_structor.model.prediction import FieldPredictions, PageSample
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.selectors.evaluator import SelectorEvaluator
from scrapy_structor.selectors.extracted_value import ExtractedValues
from scrapy_structor.selectors.scan import Scanner
from scrapy_structor.training.ensembles import Example, FieldLearner

logger = logging.getLogger(__name__)

_MIN_RULE_CONFIDENCE = 0.4
_INITIAL_PAGES_PER_FIELD = 12  # the model runs on others only if the rules fail there
_ADDED_PAGES_PER_FIELD = 5
_MAX_ROUNDS = 3
_MAX_PEERS = 8
_MAX_FINGERPRINTS = 4


def group_by_template(pages: Sequence[LabelledPage]) -> list[list[LabelledPage]]:
    """Return the groups that have a label. Each non-detail page is its own group."""
    pages_by_site = defaultdict(list)
    for page in sorted(pages, key=lambda page: not page.labels):
        if page.is_detail:
            pages_by_site[page.page.site].append(page)
    groups = [
        group
        for site_pages in pages_by_site.values()
        for group in cluster_by_template(site_pages, _get_fingerprint)
        if group[0].labels
    ]
    return groups + [[page] for page in pages if not page.is_detail]


def _get_fingerprint(page: LabelledPage) -> frozenset[int]:
    return get_label_finder(page.page).document.dom_fingerprint


class RuleLearner:
    def __init__(
        self,
        pages: Sequence[LabelledPage],
        schema: ItemSchema,
        predictor: RulePredictor,
    ) -> None:
        self._schema, self._predictor = schema, predictor
        self._pages = random.Random(0).sample(pages, len(pages))
        self._peers = [page for page in self._pages if not page.labels][:_MAX_PEERS]
        self._hard_pages: set[LabelledPage] = set()  # on which some rules failed
        # Of the sampled pages and the peers.
        self._finders: dict[Page, LabelFinder] = {}
        self._predictions: dict[Page, FieldPredictions] = {}
        self._voted_template: Template | None = None
        self._regions: dict[str, None] = {}
        self._get_evaluator = self._create_evaluator_cache()

    def learn(self) -> TemplateRules:
        if not (first := self._pages[0]).is_detail:
            fingerprints = [_get_fingerprint(first)]
            return TemplateRules(
                first.page.site, self._schema.lineage, fingerprints, {}
            )
        labelled = [page for page in self._pages if page.labels]
        rules = self._fit_rules(sample := self._choose_sample(labelled))
        for _ in range(_MAX_ROUNDS):
            # A feed may have thousands of rows, and corrections in three.
            errors = self._find_errors(rules, (p for p in labelled if p not in sample))
            if not errors:
                break
            for pages in errors.values():
                self._hard_pages.update(pages[:_ADDED_PAGES_PER_FIELD])
            rules = self._fit_rules(sample := self._choose_sample(labelled))
        for name, pages in self._find_errors(rules, sample).items():
            logger.warning(
                "%s: no rule gives all the labels, so these were overruled: %s. "
                "A correction must be made in two rows to outweigh the others.",
                name,
                ", ".join(page.origin for page in pages),
            )
        return rules

    def relearn_without(
        self, holdout: Collection[LabelledPage]
    ) -> TemplateRules | None:
        """Call it after `learn`. Return None if no labelled page is left."""
        labelled = [page for page in self._pages if page.labels and page not in holdout]
        return self._fit_rules(self._choose_sample(labelled)) if labelled else None

    def _choose_sample(self, labelled: list[LabelledPage]) -> list[LabelledPage]:
        """Pages are chosen per field, as some field may be labelled on few."""
        sample = set(self._hard_pages)
        for spec in self._schema.fields:
            pages = [page for page in labelled if spec.name in page.labels]
            sample.update(pages[:_INITIAL_PAGES_PER_FIELD])
        return [page for page in labelled if page in sample]

    def _fit_rules(self, sample: list[LabelledPage]) -> TemplateRules:
        self._predict_pages(pages := [*sample, *self._peers])
        learners = {}
        for spec in self._schema.fields:
            examples = [self._build_example(page, spec) for page in pages]
            if any(example.label for example in examples):
                learners[spec.name] = FieldLearner(spec, examples)
        regions = dict.fromkeys(r for x in learners.values() for r in x.regions)
        if not regions.keys() <= self._regions.keys():
            self._regions = regions
            self._get_evaluator = self._create_evaluator_cache()
        vote = cache(self._get_voted_values)
        fingerprints = (self._finders[p.page].document.dom_fingerprint for p in sample)
        date_orders = (page.day_first for page in sample if page.day_first is not None)
        return TemplateRules(
            sample[0].page.site,
            self._schema.lineage,
            list(dict.fromkeys(fingerprints))[:_MAX_FINGERPRINTS],
            {name: x.learn(self._get_evaluator, vote) for name, x in learners.items()},
            next(date_orders, None),
        )

    def _create_evaluator_cache(self) -> Callable[[Page], SelectorEvaluator]:
        return cache(partial(SelectorEvaluator, scanner=Scanner(self._regions)))

    def _predict_pages(self, pages: list[LabelledPage]) -> None:
        finders = {
            page.page: get_label_finder(page.page, page.day_first)
            for page in pages
            if page.page not in self._finders
        }
        self._finders |= finders
        documents = [finder.document for finder in self._finders.values()]
        prepared = (
            self._predictor.prepare(
                document, find_peers(document, documents), self._schema
            )
            for document in (finder.document for finder in finders.values())
        )
        for document, prediction in self._predictor.predict(prepared):
            self._predictions[document.page] = prediction.candidates
            self._voted_template = None

    def _build_example(self, page: LabelledPage, spec: FieldSpec) -> Example:
        finder, label = self._finders[page.page], page.labels.get(spec.name)
        predictions = self._predictions[page.page][spec.name]
        if label is None or label.is_none:
            return Example(finder.document, predictions, label)
        # A constant text, such as a menu entry, would imply the label on every page.
        predicted = {(p.xpath, p.value.key) for p in predictions}
        candidates = [
            candidate
            for candidate in finder.find(spec, label)
            if not is_implied(candidate)
            or (candidate.span.xpath(), candidate.value.key) in predicted
        ]
        label = label if candidates else None
        return Example(finder.document, predictions, label, candidates)

    def _get_voted_values(self, page: Page) -> ExtractedValues:
        """Return what a crawl with the starting model gives."""
        if self._voted_template is None:
            samples = {
                str(index): PageSample.from_predictions(*pair)
                for index, pair in enumerate(self._predictions.items())
            }
            empty = Template(frozenset())
            self._voted_template = compile_template(empty, samples, self._schema)
        predictions = self._predictions[page]
        return get_voted_values(self._voted_template, page, self._schema, predictions)

    def _find_errors(
        self, rules: TemplateRules, pages: Iterable[LabelledPage]
    ) -> dict[str, list[LabelledPage]]:
        """Return, by field name, the pages whose label `rules` alone do not give."""
        errors = defaultdict(list)
        no_predictions: FieldPredictions = {s.name: [] for s in self._schema.fields}
        for page in pages:
            match = RuleMatch(rules, get_label_finder(page.page).document, self._schema)
            predictions = match.correct_predictions(no_predictions)
            for spec in self._schema.fields:
                values = (
                    prediction.value
                    for prediction in predictions[spec.name]
                    if prediction.confidence > _MIN_RULE_CONFIDENCE
                )
                label = page.labels.get(spec.name)
                if label and not label.accepts(next(values, None), spec):
                    errors[spec.name].append(page)
        return errors
