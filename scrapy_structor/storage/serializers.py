"""Conversion between the classes and their stored JSON.

Every stored key and list order is written out here, and every constructor is called
with keywords, so renaming or reordering an attribute cannot change the format.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from scrapy_structor.dom.candidates import Value
from scrapy_structor.dom.document import Outline
from scrapy_structor.dom.page import Page
from scrapy_structor.induction.known_features import KnownFeatures
from scrapy_structor.induction.layouts import Layout, Layouts
from scrapy_structor.induction.site_state import (
    SiteCounters,
    SiteState,
)
from scrapy_structor.induction.template import Template
from scrapy_structor.induction.template_rules import FieldRules, TemplateRules
from scrapy_structor.model.prediction import PageSample
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.schema.vocabulary import Vocabulary
from scrapy_structor.selectors.extracted_value import ExtractedValue, ExtractedValues
from scrapy_structor.selectors.selector import Locator, Selector
from scrapy_structor.values import ParseContext

type JsonObject = dict[str, Any]


def serialize_selector(selector: Selector) -> list[Any]:
    locator = selector.locator
    return [
        [
            locator.region,
            locator.tag,
            locator.steps,
            locator.source,
            locator.extent,
            locator.label_text,
        ],
        selector.transform,
        selector.position,
        selector.value_count,
        selector.confidence,
    ]


def deserialize_selector(stored: list[Any]) -> Selector:
    (
        (region, tag, steps, source, extent, label_text),
        transform,
        position,
        count,
        confidence,
    ) = stored
    return Selector(
        locator=Locator(
            region=region,
            tag=tag,
            steps=tuple((step_tag, class_name) for step_tag, class_name in steps),
            source=source,
            extent=extent,
            label_text=label_text,
        ),
        transform=tuple((operation, argument) for operation, argument in transform),
        position=position,
        value_count=count,
        confidence=confidence,
    )


def _serialize_selectors(selectors: Iterable[Selector]) -> list[Any]:
    return list(map(serialize_selector, selectors))


def _deserialize_selectors(stored: list[Any]) -> list[Selector]:
    return list(map(deserialize_selector, stored))


def _serialize_by_field(selectors: Mapping[str, Iterable[Selector]]) -> JsonObject:
    return {name: _serialize_selectors(group) for name, group in selectors.items()}


def _deserialize_by_field(stored: JsonObject) -> dict[str, list[Selector]]:
    return {name: _deserialize_selectors(group) for name, group in stored.items()}


def _serialize_known_features(known: KnownFeatures) -> JsonObject:
    return {
        "seen": sorted(known.seen),
        "required": None if known.required is None else sorted(known.required),
        "variation_counts": dict(known.variation_counts),
    }


def _deserialize_known_features(stored: JsonObject | None) -> KnownFeatures:
    if stored is None:
        return KnownFeatures()
    # Interning shares each string between both sets, and between templates.
    required = stored["required"]
    return KnownFeatures(
        seen=frozenset(map(sys.intern, stored["seen"])),
        required=None if required is None else frozenset(map(sys.intern, required)),
        variation_counts=stored["variation_counts"],
    )


def serialize_template(template: Template) -> JsonObject:
    return {
        "skeleton": sorted(template.dom_fingerprint),
        "samples": {
            digest: sorted(cases) for digest, cases in template.samples.items()
        },
        "selectors": _serialize_by_field(template.selectors),
        "known": _serialize_known_features(template.known),
        "least_filled": template.min_value_count,
        "day_first": template.day_first,
        "typical": template.typical_words,
        "is_compiled": template.is_compiled,
        "passed_gate": template.passed_classifier,
        "detail_probability": template.detail_probability,
        "audit_failures": list(template.audit_failures),
    }


def deserialize_template(stored: JsonObject) -> Template:
    """Format 1 has no features: the next vote computes them from the stored pages."""
    return Template(
        dom_fingerprint=frozenset(stored["skeleton"]),
        samples={
            digest: frozenset(cases) for digest, cases in stored["samples"].items()
        },
        selectors=_deserialize_by_field(stored["selectors"]),
        known=_deserialize_known_features(stored.get("known")),
        min_value_count=stored["least_filled"],
        day_first=stored["day_first"],
        typical_words=stored["typical"],
        is_compiled=stored["is_compiled"],
        passed_classifier=stored["passed_gate"],
        detail_probability=stored.get("detail_probability", 1),
        audit_failures=tuple(stored.get("audit_failures", ())),
    )


def serialize_sample(sample: PageSample) -> JsonObject:
    page = sample.page
    return {
        "page": [page.url, page.html, page.fetched_at.isoformat()],
        "beliefs": sample.value_probabilities,
        "proposals": _serialize_by_field(sample.proposals),
        "long_texts": sample.long_texts,
    }


def deserialize_sample(stored: JsonObject) -> PageSample:
    return PageSample(
        page=deserialize_sample_page(stored),
        value_probabilities=stored["beliefs"],
        proposals=_deserialize_by_field(stored["proposals"]),
        long_texts=stored["long_texts"],
    )


def deserialize_sample_page(stored: JsonObject) -> Page:
    """The only part of a sample that is read under another revision or format."""
    url, html, fetched_at = stored["page"]
    return Page(url=url, html=html, fetched_at=datetime.fromisoformat(fetched_at))


def deserialize_outline(stored: JsonObject) -> Outline:
    """An outline is stored as it is."""
    return {slot: list(map(tuple, entries)) for slot, entries in stored.items()}


def _serialize_layouts(layouts: Layouts) -> JsonObject:
    return {
        "layouts": [
            {
                "skeleton": sorted(layout.dom_fingerprint),
                "page_count": layout.page_count,
                "probability_sum": float(layout.probability_sum),
                "max_probability": float(layout.max_probability),
                "known": _serialize_known_features(layout.known),
            }
            for layout in layouts.layouts
        ],
        "rejected": {
            digest: float(probability)
            for digest, probability in layouts.rejected.items()
        },
    }


def _deserialize_layouts(stored: JsonObject) -> Layouts:
    """Format 1 has no probabilities, so the model classifies its pages again."""
    return Layouts(
        layouts=[
            Layout(
                dom_fingerprint=frozenset(layout["skeleton"]),
                page_count=layout["page_count"],
                probability_sum=layout["probability_sum"],
                max_probability=layout["max_probability"],
                known=_deserialize_known_features(layout["known"]),
            )
            for layout in stored.get("layouts", ())
        ],
        rejected=stored.get("rejected", {}),
    )


def serialize_values(values: ExtractedValues) -> JsonObject:
    return {
        name: [list(extracted.value.texts), extracted.confidence, extracted.xpath]
        for name, extracted in values.items()
    }


def deserialize_values(
    stored: JsonObject, fields: Iterable[FieldSpec], context: ParseContext
) -> ExtractedValues:
    """Parses the texts again, since a relative date depends on `context`."""
    values = {}
    for field in fields:
        texts, confidence, xpath = stored.get(field.name) or ((), 0, "")
        if value := Value.parse(texts, field, context):
            values[field.name] = ExtractedValue(value, confidence, xpath)
    return values


def serialize_site_state(state: SiteState) -> JsonObject:
    return {
        "revision": state.revision,
        "vertical": state.vertical_name,
        "fields": state.field_names,
        "saved_at": state.saved_at.isoformat(),
        "templates": list(map(serialize_template, state.templates)),
        "layouts": _serialize_layouts(state.layouts),
        "remembered": state.cached_values,
    }


def deserialize_site_state(stored: JsonObject) -> SiteState:
    return SiteState(
        revision=stored.get("revision", ""),
        vertical_name=stored["vertical"],
        field_names=stored["fields"],
        saved_at=datetime.fromisoformat(stored["saved_at"]),
        templates=list(map(deserialize_template, stored["templates"])),
        layouts=_deserialize_layouts(stored["layouts"]),
        cached_values=stored["remembered"],
    )


def serialize_counters(counters: SiteCounters) -> dict[str, int]:
    return {
        "items": counters.item_count,
        "others": counters.non_detail_count,
        **{f"found {name}": count for name, count in counters.value_counts.items()},
        **{
            f"per mille {name}": total
            for name, total in counters.confidence_per_mille_sums.items()
        },
    }


def deserialize_counters(stored: Mapping[str, int]) -> SiteCounters:
    def get_by_field(prefix: str) -> Counter[str]:
        return Counter(
            {
                key.removeprefix(prefix): count
                for key, count in stored.items()
                if key.startswith(prefix)
            }
        )

    return SiteCounters(
        item_count=stored.get("items", 0),
        non_detail_count=stored.get("others", 0),
        value_counts=get_by_field("found "),
        confidence_per_mille_sums=get_by_field("per mille "),
    )


def serialize_rules(rules: TemplateRules) -> JsonObject:
    return {
        "site": rules.site,
        "verticals": list(rules.vertical_names),
        "skeletons": [
            sorted(dom_fingerprint) for dom_fingerprint in rules.dom_fingerprints
        ],
        "fields": {
            name: _serialize_field_rules(field_rules)
            for name, field_rules in rules.fields.items()
        },
        "day_first": rules.day_first,
    }


def deserialize_rules(stored: JsonObject) -> TemplateRules:
    return TemplateRules(
        site=stored["site"],
        vertical_names=stored["verticals"],
        dom_fingerprints=[
            frozenset(dom_fingerprint) for dom_fingerprint in stored["skeletons"]
        ],
        fields={
            name: _deserialize_field_rules(field_rules)
            for name, field_rules in stored["fields"].items()
        },
        day_first=stored["day_first"],
    )


def _serialize_field_rules(rules: FieldRules) -> JsonObject:
    vocabulary = rules.vocabulary
    return {
        "committees": list(map(_serialize_selectors, rules.ensembles)),
        "exceptions": _serialize_selectors(rules.exceptions),
        "vetoes": _serialize_selectors(rules.vetoes),
        "trust": rules.model_accuracy,
        "is_multi_site": rules.is_multi_site,
        "vocabulary": {
            "examples": list(vocabulary.examples),
            "captions": list(vocabulary.captions),
            "names": list(vocabulary.names),
            "markup": list(vocabulary.markup),
        },
    }


def _deserialize_field_rules(stored: JsonObject) -> FieldRules:
    vocabulary = stored["vocabulary"]
    return FieldRules(
        ensembles=list(map(_deserialize_selectors, stored["committees"])),
        exceptions=_deserialize_selectors(stored["exceptions"]),
        vetoes=_deserialize_selectors(stored["vetoes"]),
        model_accuracy=stored["trust"],
        is_multi_site=stored.get("is_multi_site", False),
        vocabulary=Vocabulary(
            examples=vocabulary["examples"],
            captions=vocabulary["captions"],
            names=vocabulary["names"],
            markup=vocabulary["markup"],
        ),
    )
