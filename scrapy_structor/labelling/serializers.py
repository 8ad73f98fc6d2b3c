"""The JSON that the browser receives: an overview, and the open page's fields."""

from dataclasses import asdict
from typing import Any
from urllib.parse import unquote

from scrapy_structor.labelling.editor import LabelEditor
from scrapy_structor.labelling.inspector import Location
from scrapy_structor.labelling.labels_file import format_entries
from scrapy_structor.labelling.outliers import find_outliers
from scrapy_structor.labelling.page_state import PageState, join_values
from scrapy_structor.labelling.ranking import (
    MIN_TRAINING_PAGES,
    UNCERTAINTY_THRESHOLD,
    find_disagreement,
    rank_pages,
)
from scrapy_structor.labelling.session import LabellingSession
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.values.price import get_price_currency

type Json = dict[str, Any]

_MAX_SUMMARY_LENGTH = 300


def serialize_overview(session: LabellingSession) -> Json:
    # Read first, so that no prediction is missing once it is None.
    progress = session.prediction_job.progress
    pages = list(map(session.get_page_state, session.samples))
    schema, config = session.schema, session.training_config
    outliers = find_outliers(pages)
    return {
        "labelsPath": str(session.labels_file.path),
        "overridesPath": session.overrides_path and str(session.overrides_path),
        "vertical": schema.name,
        "fields": [
            {
                "name": spec.name,
                "description": spec.description,
                "isList": spec.is_list,
                "isLongText": spec.is_long_text,
                "isOptional": spec.is_optional,
            }
            for spec in schema.fields
        ],
        "nameField": schema.fields[schema.subject].name,
        "pages": [
            _serialize_summary(page, outliers.get(page, {}))
            | {"reasons": [reason.text for reason in reasons]}
            for page, reasons in rank_pages(pages, outliers).items()
        ],
        "sampleNote": session.sample_note,
        "minTrainingPages": MIN_TRAINING_PAGES,
        "hasValues": any(any(row.texts.values()) for row in session.labels_file.rows),
        "canUndo": session.editor.can_undo,
        "progress": progress,
        "error": session.prediction_job.error,
        "model": {
            "directory": str(config.output_directory),
            "setting": config.setting,
            "isConfigured": config.is_configured,
        },
        "training": session.training_job and asdict(session.training_job),
    }


def serialize_field(page: PageState, spec: FieldSpec, editor: LabelEditor) -> Json:
    state, source = page.fields[spec.name], page.sample.page
    location, error_message, typed, currency = Location([]), "", state.typed, None
    if state.texts:
        if spec.is_price:
            currency = get_price_currency(state.texts[0], source.create_context())
        try:
            location = editor.locate_value(page, spec)
            label = editor.get_inspector(source).resolve_label(spec, state.texts)
            if state.status == "corrected" and label.is_typed(spec):
                typed = label.typed  # of an ambiguous label, the value on the page
        except ValueError as error:
            error_message = "" if state.status == "overridden" else f"{error}."
    source_name, suggestion = {
        "predicted": ("Without the vote", find_disagreement(page, spec.name)),
        "corrected": ("Predicted", state.predicted),
    }.get(state.status, ("", None))
    return {
        "texts": state.texts,
        "inputText": format_entries(spec, state.texts),
        "typed": list(map(str, typed)),
        "currency": currency,
        "xpath": state.predicted and state.predicted.xpath,
        "error": error_message,
        "suggestion": suggestion
        and {"source": source_name, "texts": suggestion.value.texts},
        "highlights": location.highlights,
        "propertyName": location.property_name,
    }


def _serialize_summary(page: PageState, outliers: dict[str, str]) -> Json:
    url = page.sample.page.url
    name = join_values(page.fields[page.schema.fields[page.schema.subject].name].texts)
    return {
        "id": page.sample.id,
        "url": url,
        "site": page.sample.page.site,
        "name": (name or unquote(url.rstrip("/").rpartition("/")[2]))[
            :_MAX_SUMMARY_LENGTH
        ],
        "isPredicted": page.prediction is not None,
        "isDetail": page.is_detail,
        "isComplete": page.is_complete,
        "isLabelled": bool(page.labels),
        "isCorrected": page.is_corrected,
        "cells": {
            name: {
                "value": join_values(state.typed)[:_MAX_SUMMARY_LENGTH],
                "status": state.status,
                "confidence": confidence,
                "isUncertain": confidence is not None
                and confidence < UNCERTAINTY_THRESHOLD,
                "outlier": outliers.get(name),
            }
            for name, state in page.fields.items()
            for confidence in [state.predicted.confidence if state.predicted else None]
        },
    }
