"""The shipped model, and a network's view of a page."""

from functools import cache

from scrapy_structor.dom.peers import Peers
from scrapy_structor.extraction.rule_predictor import RulePredictor
from scrapy_structor.model.batch import collate
from scrapy_structor.storage.checkpoint import Checkpoint
from tests.support.books import BOOK


@cache
def get_predictor(device="cpu"):
    return RulePredictor(Checkpoint.find(), device)


def prepare_page(document, peers=(), vertical=BOOK):
    outlines = [peer.outline for peer in peers]
    return get_predictor().prepare(document, Peers(document, outlines), vertical)


def predict_page(document, peers=(), vertical=BOOK):
    [(_, prediction)] = get_predictor().predict(
        [prepare_page(document, peers, vertical)]
    )
    return prediction


def build_batch(*prepared_pages):
    batch = collate([page.features.inputs for page in prepared_pages])
    return batch.to_device(get_predictor().backend)


def get_best_values(prediction):
    return {
        name: candidates[0].value.texts
        for name, candidates in prediction.candidates.items()
        if candidates and candidates[0].confidence >= 0.5
    }


def get_probability(prediction, name, text):
    candidates = prediction.candidates[name]
    return max(
        (p.confidence for p in candidates if p.value.texts == (text,)), default=0
    )
