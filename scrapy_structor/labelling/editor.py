"""Applying the user's actions to a page's labels."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache, partial

from scrapy_structor.errors import StructorError
from scrapy_structor.labelling.inspector import Location, PageInspector
from scrapy_structor.labelling.labels_file import LabelChanges, LabelsFile
from scrapy_structor.labelling.page_state import PageState
from scrapy_structor.labelling.picker import Pick, Picker
from scrapy_structor.labelling.samples import Sample
from scrapy_structor.labelling.toggling import toggle_block, toggle_entry
from scrapy_structor.labels.reader import LabelTexts, is_non_detail, parse_cell
from scrapy_structor.schema.field_spec import FieldSpec

_MAX_CACHED_PAGES = 4
_MAX_ALTERNATIVES = 3


class ActionError(StructorError):
    """The action was rejected, and changed nothing."""


class LabelEditor:
    """Saves only labels that training will find on their page."""

    def __init__(self, labels_file: LabelsFile) -> None:
        self._labels_file = labels_file
        self._undo_stack: list[tuple[Sample, LabelChanges]] = []
        self._clicked_nodes: dict[tuple[Sample, str], int] = {}  # by field name
        self.get_inspector = lru_cache(_MAX_CACHED_PAGES)(PageInspector)

    @property
    def can_undo(self) -> bool:
        return bool(self._undo_stack)

    def accept_page(self, page: PageState, displayed: LabelTexts) -> list[str]:
        """Save the predictions as labels. Return an error for each field left out."""
        if not page.prediction:
            raise ActionError("The model has not run on this page.")
        if displayed != {name: state.texts for name, state in page.fields.items()}:
            raise ActionError("The values have changed. Check them, and accept again.")
        changes, problems = {}, []
        for spec in page.schema.fields:
            if (state := page.fields[spec.name]).status == "predicted":
                options = [state.texts, list(map(str, state.typed))]
                try:
                    changes[spec.name] = self._choose_option(page, spec, options)
                except ActionError as error:
                    problems.append(str(error))
        self._save_changes(page, changes)
        return problems

    def mark_non_detail(self, page: PageState) -> None:
        changes: LabelTexts = {name: [] for name in page.fields}
        if not is_non_detail(changes, page.schema):
            raise ActionError(
                "With one field, a page can only be marked as lacking it."
            )
        self._save_changes(page, changes)

    def clear_labels(self, page: PageState) -> None:
        self._save_changes(page, dict.fromkeys(page.labels))

    def set_label(
        self, page: PageState, spec: FieldSpec, texts: list[str] | None
    ) -> None:
        """Empty `texts` mark the field as absent, and None removes its label."""
        changes = {spec.name: texts and self._choose_option(page, spec, [texts])}
        if texts and is_non_detail(page.labels, page.schema):
            changes = dict.fromkeys(page.labels) | changes
        self._save_changes(page, changes)

    def apply_pick(
        self, page: PageState, spec: FieldSpec, pick: Pick
    ) -> list[list[str]]:
        """Save the likeliest value of a click or drag, and return the alternatives."""
        inspector, state = self.get_inspector(page.sample.page), page.fields[spec.name]
        choose = partial(self._choose_option, page, spec)
        if pick.get("toggle") and (
            spec.is_list or (spec.is_long_text and "point" in pick)
        ):
            highlights = []
            with suppress(ValueError):
                highlights = self.locate_value(page, spec).highlights
            if spec.is_list:
                texts = toggle_entry(
                    inspector, spec, state.texts, highlights, pick, choose
                )
            else:
                texts = toggle_block(inspector.tree, highlights, pick["point"][0])
            self.set_label(page, spec, texts)
            return []
        options = Picker(inspector, spec).list_options(pick)
        self.set_label(page, spec, chosen := choose(options))
        if point := pick.get("point") or pick.get("range", [None])[0]:
            self._clicked_nodes[page.sample, spec.name] = point[0]
        # The prediction is suggested separately.
        excluded = [
            chosen,
            list(state.predicted.value.texts) if state.predicted else [],
        ]
        alternatives: list[list[str]] = []
        for texts in options:
            with suppress(ActionError):
                if len(alternatives) < _MAX_ALTERNATIVES and texts not in excluded:
                    alternatives.append(choose([texts]))
        return alternatives

    def locate_value(self, page: PageState, spec: FieldSpec) -> Location:
        """Raise ValueError if the field's value is not on the page."""
        inspector, state = self.get_inspector(page.sample.page), page.fields[spec.name]
        return inspector.locate_label(
            spec,
            inspector.resolve_label(spec, state.texts),
            state.predicted.xpath if state.predicted else "",
            self._clicked_nodes.get((page.sample, spec.name), -1),
        )

    def undo(self) -> Sample:
        if not self._undo_stack:
            raise ActionError("There is nothing to undo.")
        self._labels_file.save(*self._undo_stack[-1])
        return self._undo_stack.pop()[0]

    def _choose_option(
        self, page: PageState, spec: FieldSpec, options: Iterable[list[str]]
    ) -> list[str]:
        """Return the first option that is valid once saved and read back."""
        errors = []
        for texts in options:
            try:
                saved = parse_cell(self._labels_file.format_cell(spec, texts), spec)
                if texts and not saved:
                    raise ValueError(f"{texts[0]!r} means that there is no value")
                self.get_inspector(page.sample.page).resolve_label(spec, saved or [])
                return texts
            except ValueError as error:
                errors.append(str(error))
        raise ActionError(f"{spec.name}: {next(iter(errors), 'no value is there')}.")

    def _save_changes(self, page: PageState, changes: LabelChanges) -> None:
        previous = {name: page.labels.get(name) for name in changes}
        if previous != changes:
            self._labels_file.save(page.sample, changes)
            self._undo_stack.append((page.sample, previous))
