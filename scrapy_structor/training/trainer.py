"""Training a model on labelled pages, and scoring it on a holdout set."""

import random
from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory

from tqdm import tqdm

from scrapy_structor.dom.page import Page
from scrapy_structor.extraction.extractor import Extractor
from scrapy_structor.extraction.items import DEFAULT_MIN_CONFIDENCE
from scrapy_structor.induction.template_rules import (
    TemplateRules,
    mark_multi_site_fields,
)
from scrapy_structor.labels.label import LabelledPage
from scrapy_structor.model.files import NETWORK_FILES
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.selectors.extracted_value import ExtractedValues
from scrapy_structor.storage.checkpoint import Checkpoint, save_rules
from scrapy_structor.storage.model_directory import replace_directory
from scrapy_structor.training.scoring import Scores, get_extracted_values, score_pages
lazy from scrapy_structor.extraction.rule_predictor import RulePredictor
lazy from scrapy_structor.training.rule_learner import RuleLearner, group_by_template

_HOLDOUT_FRACTION = 0.25
_MAX_HOLDOUT_PAGES = 100
_MAX_SCORING_PEERS = 8


@dataclass
class Trainer:
    schema: ItemSchema
    base_model: Checkpoint
    device: str | None = None
    min_confidence: float = DEFAULT_MIN_CONFIDENCE

    def train(
        self,
        pages: Sequence[LabelledPage],
        output_directory: Path,
        holdout: Sequence[LabelledPage] = (),
    ) -> Scores | None:
        """Save a model trained on all `pages`.

        Return the scores on `holdout` of a model trained without it.
        """
        with replace_directory(output_directory) as directory:
            all_rules, holdout_rules = self._learn_rules(pages, set(holdout))
            scores = (
                self._score_holdout(holdout_rules, pages, holdout) if holdout else None
            )
            self._save_model(all_rules, directory)
        return scores

    def extract_values(self, pages: Sequence[Page]) -> dict[Page, ExtractedValues]:
        """Return what a crawl with the base model gives."""
        with self._open_extractor(self.base_model.directory) as extractor:
            return get_extracted_values(extractor, [LabelledPage(p, {}) for p in pages])

    def _learn_rules(
        self, pages: Sequence[LabelledPage], holdout: set[LabelledPage]
    ) -> tuple[list[TemplateRules], list[TemplateRules]]:
        """Return the rules learned with and without `holdout`."""
        all_rules: list[TemplateRules] = []
        holdout_rules: list[TemplateRules] = []
        # The base model's rules must not affect the predictions.
        predictor = RulePredictor(self.base_model, self.device, rule_sets=[])
        for group in tqdm(group_by_template(pages), "Learning templates"):
            learner = RuleLearner(group, self.schema, predictor)
            all_rules.append(rules := learner.learn())
            if holdout.isdisjoint(group):
                holdout_rules.append(rules)
            elif partial_rules := learner.relearn_without(holdout):
                holdout_rules.append(partial_rules)
        return (
            mark_multi_site_fields(all_rules, all_rules),
            mark_multi_site_fields(holdout_rules, all_rules),
        )

    def _score_holdout(
        self,
        rule_sets: list[TemplateRules],
        pages: Sequence[LabelledPage],
        holdout: Sequence[LabelledPage],
    ) -> Scores:
        """Other pages of the same sites are unlabelled peers, as in a crawl."""
        scored_pages = list(holdout)
        others = sorted(pages, key=lambda page: bool(page.labels))
        for site in dict.fromkeys(page.page.site for page in holdout):
            peers = [p.page for p in others if p.page.site == site and p not in holdout]
            scored_pages += (LabelledPage(p, {}) for p in peers[:_MAX_SCORING_PEERS])
        with TemporaryDirectory() as directory:
            self._save_model(rule_sets, Path(directory))
            with self._open_extractor(Path(directory)) as extractor:
                return score_pages(extractor, scored_pages)

    def _open_extractor(self, model: Path) -> Extractor:
        return Extractor(
            self.schema,
            model=model,
            device=self.device,
            min_confidence=self.min_confidence,
            workers=0,
        )

    def _save_model(self, rule_sets: list[TemplateRules], directory: Path) -> None:
        save_rules(merge_rules(self.base_model.rule_sets, rule_sets), directory)
        source = self.base_model.network_source
        is_shipped = source.directory.resolve() == Checkpoint.find().directory.resolve()
        for name in () if is_shipped else NETWORK_FILES:
            copyfile(source.directory / name, directory / name)
        replace(source.config, uses_shipped_network=is_shipped).save(directory)


def merge_rules(
    old_rules: list[TemplateRules], new_rules: list[TemplateRules]
) -> list[TemplateRules]:
    """New rules replace the old ones of the same template, field by field."""
    merged = [old for old in old_rules if not any(n.supersedes(old) for n in new_rules)]
    for new in new_rules:
        inherited = [
            old.fields for old in old_rules if new.fields and new.supersedes(old)
        ]
        fields = dict(ChainMap(new.fields, *inherited))
        merged.append(replace(new, fields=fields) if inherited else new)
    return merged


def split_holdout(pages: Sequence[LabelledPage], by_site: bool) -> list[LabelledPage]:
    """Return a fraction of the labelled pages or, with `by_site`, of their sites."""
    labelled = [page for page in pages if page.labels and page.is_detail]
    if len(labelled) < 2:
        return []
    is_by_site = by_site and len({page.page.site for page in labelled}) > 1
    keys = {page: page.page.site if is_by_site else page for page in labelled}
    population = list(dict.fromkeys(keys.values()))
    count = max(1, round(_HOLDOUT_FRACTION * len(population)))
    chosen = set(random.Random(0).sample(population, min(count, _MAX_HOLDOUT_PAGES)))
    return [page for page in labelled if keys[page] in chosen][:_MAX_HOLDOUT_PAGES]
