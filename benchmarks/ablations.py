"""The model with one of the paper's mechanisms taken out."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from scrapy_structor import Extractor
from scrapy_structor.dom.document import Document
from scrapy_structor.dom.peers import Peers
from scrapy_structor.extraction.rule_predictor import RulePredictor
from scrapy_structor.extraction.site import Site
from scrapy_structor.model.backend import Array
from scrapy_structor.model.batch import Batch
from scrapy_structor.model.encoder import PageEncoder
from scrapy_structor.model.fusion import RegexFusion
from scrapy_structor.model.network import StructorNetwork
from scrapy_structor.model.prediction import FieldPredictions
from scrapy_structor.model.predictor import PreparedPage
from scrapy_structor.model.weights import Weights
from scrapy_structor.model.word_vectors import WordVectors
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.selectors.extracted_value import ExtractedValue, ExtractedValues
from scrapy_structor.storage.checkpoint import Checkpoint


@dataclass(frozen=True)
class Mechanisms:
    peers: bool = True
    visible_matrix: bool = True
    regex: bool = True  # as an input, and in fusion
    fusion: bool = True
    entropy_gates: bool = True
    voting: bool = True


ABLATIONS = {
    "whole": Mechanisms(),
    "no-voting": Mechanisms(voting=False),
    "no-peers": Mechanisms(peers=False),
    "alone": Mechanisms(peers=False, voting=False),
    "no-visible-matrix": Mechanisms(visible_matrix=False),
    "no-fusion": Mechanisms(fusion=False),
    "no-entropy-gates": Mechanisms(entropy_gates=False),
    "no-regex": Mechanisms(regex=False),
}


class _UnmaskedEncoder(PageEncoder):
    """Every node sees every peer."""

    def attend_to_peers(self, batch: Batch, text: Array, xpath: Array) -> Array:
        by_token = super().attend_to_peers(batch, text, xpath)
        by_page = self._ops.pool(batch.group_means[-1], by_token)
        return self._ops.lookup(by_page, batch.token_groups[-1])


class _NoFusion(RegexFusion):
    def fuse(self, logits: Array, hits: Array, field_mask: Array) -> Array:
        return logits


class _UngatedFusion(RegexFusion):
    def apply_entropy_gates(self, logits: Array, field_mask: Array) -> Array:
        return field_mask


def create_network(
    mechanisms: Mechanisms, weights: Weights, vectors: WordVectors
) -> StructorNetwork:
    network = StructorNetwork(weights, vectors)
    if not mechanisms.visible_matrix:
        network.encoder = _UnmaskedEncoder(weights, vectors)
    if not mechanisms.fusion:
        network.fusion = _NoFusion(weights)
    elif not mechanisms.entropy_gates:
        network.fusion = _UngatedFusion(weights)
    return network


@cache
def remove_patterns(vertical: ItemSchema) -> ItemSchema:
    return vertical.with_fields(
        replace(field, patterns=()) for field in vertical.fields
    )


class AblatedPredictor(RulePredictor):
    def __init__(self, model: Path, mechanisms: Mechanisms) -> None:
        super().__init__(Checkpoint.find(model), "cpu")
        self.mechanisms = mechanisms
        self.networks = [
            create_network(mechanisms, network.weights, self.vectors)
            for network in self.networks
        ]

    def prepare(
        self, document: Document, peers: Peers, vertical: ItemSchema
    ) -> PreparedPage:
        prepared = super().prepare(
            document,
            peers if self.mechanisms.peers else Peers(document),
            vertical if self.mechanisms.regex else remove_patterns(vertical),
        )
        return prepared._replace(vertical=vertical)


class _SiteWithoutVotes(Site):
    def learn(
        self,
        predictions: Mapping[Document, FieldPredictions],
        only_declared: Collection[Document] = (),
        audited: Collection[Document] = (),
    ) -> dict[Document, ExtractedValues]:
        return {
            document: {
                name: ExtractedValue(best.value, best.confidence, best.xpath)
                for name, candidates in fields.items()
                for best in candidates[:1]
            }
            for document, fields in predictions.items()
        }


class AblatedExtractor(Extractor):
    """It reads every page as a detail page, with the model."""

    def __init__(self, vertical: ItemSchema, predictor: AblatedPredictor) -> None:
        super().__init__(vertical, allow=".", compile=False, workers=0)
        self.processor.predictor = predictor
        if not predictor.mechanisms.voting:
            self.processor.site_class = _SiteWithoutVotes
