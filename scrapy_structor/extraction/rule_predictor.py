"""The network's predictions, corrected by the rules learned from labels."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial

from scrapy_structor.dom.document import Document
from scrapy_structor.dom.peers import Peers
from scrapy_structor.induction.rule_match import RuleMatch
from scrapy_structor.induction.template_rules import TemplateRules, enrich_schema
from scrapy_structor.model.predictor import PagePrediction, Predictor, PreparedPage
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.storage.checkpoint import Checkpoint


class RulePredictor(Predictor):
    def __init__(
        self,
        checkpoint: Checkpoint,
        device: str | None = None,
        rule_sets: Sequence[TemplateRules] | None = None,
    ) -> None:
        """`rule_sets` replace those of `checkpoint`."""
        checkpoint.verify()
        source = checkpoint.network_source
        super().__init__(source.directory, source.config.calibration, device)
        self._rule_sets = checkpoint.rule_sets if rule_sets is None else rule_sets
        self._enrich_schema = lru_cache(maxsize=32)(
            partial(enrich_schema, rule_sets=self._rule_sets)
        )

    def prepare(
        self, document: Document, peers: Peers, vertical: ItemSchema
    ) -> PreparedPage:
        site = document.page.site
        site_rules = tuple(rules for rules in self._rule_sets if rules.is_from(site))
        enriched = self._enrich_schema(vertical, site_rules=site_rules)
        return super().prepare(document, peers, enriched)._replace(vertical=vertical)

    def predict(
        self, pages: Iterable[PreparedPage]
    ) -> Iterator[tuple[Document, PagePrediction]]:
        for page, prediction in self.predict_with_rules(pages):
            yield page.document, prediction

    def predict_with_rules(
        self, pages: Iterable[PreparedPage]
    ) -> Iterator[tuple[PreparedPage, PagePrediction]]:
        for page, prediction in self.predict_pages(pages):
            match = RuleMatch.find_best(self._rule_sets, page.document, page.vertical)
            if match:
                prediction.candidates = match.correct_predictions(prediction.candidates)
                if match.is_detail is not None:
                    prediction.detail_probability = match.is_detail
            yield page, prediction
