"""The server's state: the samples, their labels, the predictions and the training."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from scrapy_structor.errors import StructorError
from scrapy_structor.extraction.extractor import Extractor
from scrapy_structor.extraction.overrides_file import save_override
from scrapy_structor.labelling.editor import ActionError, LabelEditor
from scrapy_structor.labelling.labels_file import LabelsFile
from scrapy_structor.labelling.overrides import Entry, OverrideTester
from scrapy_structor.labelling.page_state import PageState, join_values
from scrapy_structor.labelling.prediction_job import PredictionJob
from scrapy_structor.labelling.samples import Sample
from scrapy_structor.labelling.training_job import (
    TrainingConfig,
    TrainingJob,
    ValueChange,
)
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.schema.item_schema import ItemSchema


@dataclass
class LabellingSession:
    schema: ItemSchema
    labels_file: LabelsFile
    samples: Sequence[Sample]
    sample_note: str  # what `samples` were drawn from, unless they are all the pages
    open_extractor: Callable[[Path], Extractor]  # takes a model directory
    model_directory: Path
    training_config: TrainingConfig
    overrides_path: Path | None  # STRUCTOR_OVERRIDES

    def __post_init__(self) -> None:
        self.samples_by_id = {sample.id: sample for sample in self.samples}
        self.editor = LabelEditor(self.labels_file)
        self.prediction_job = self._create_prediction_job(self.model_directory)
        self.training_job: TrainingJob | None = None  # the latest
        self._training_task: asyncio.Task[None] | None = None

    def get_page_state(self, sample: Sample) -> PageState:
        labels = self.labels_file.get_labels(sample)
        prediction = self.prediction_job.predictions.get(sample)
        return PageState(sample, self.schema, labels, prediction)

    async def close(self) -> None:
        self.prediction_job.is_cancelled = True
        await self.stop_training()

    def start_training(self) -> None:
        if self._training_task and not self._training_task.done():
            raise ActionError("Training is already running.")
        self.training_job = TrainingJob()
        self._training_task = asyncio.create_task(self._train(self.training_job))

    async def stop_training(self) -> None:
        if self._training_task and self._training_task.cancel():
            await asyncio.wait([self._training_task])

    def create_override_tester(
        self, page: PageState, spec: FieldSpec
    ) -> OverrideTester:
        if self.overrides_path is None:
            raise ActionError(
                "STRUCTOR_OVERRIDES is not set. Add STRUCTOR_OVERRIDES = "
                '"overrides.toml" to settings.py, and restart structor-label.'
            )
        samples = (s for s in self.samples if s.page.site == page.sample.page.site)
        return OverrideTester(page, list(map(self.get_page_state, samples)), spec)

    def save_override(
        self, page: PageState, spec: FieldSpec, entry: Entry | None
    ) -> None:
        """Write the entry, or remove it if None, and predict the samples again."""
        tester = self.create_override_tester(page, spec)
        assert self.overrides_path
        entry = None if entry is None else tester.parse_entry(entry)
        save_override(self.overrides_path, page.sample.page.site, spec.name, entry)
        job = self._create_prediction_job(self.model_directory)
        job.predictions |= self.prediction_job.predictions  # until they are replaced
        self.prediction_job.is_cancelled = True
        self.prediction_job = job
        job.start()

    async def _reload_model(self, directory: Path) -> list[ValueChange]:
        """Predict the samples again. The old predictions are served meanwhile."""
        old_job, new_job = self.prediction_job, self._create_prediction_job(directory)
        await asyncio.to_thread(old_job.has_voted.wait)
        old_job.is_cancelled = True
        new_job.start()
        try:
            await asyncio.to_thread(new_job.has_voted.wait)
        except asyncio.CancelledError:
            new_job.is_cancelled = True
            raise
        if new_job.error:
            raise StructorError(new_job.error)
        self.prediction_job.is_cancelled = True
        self.prediction_job, self.model_directory = new_job, directory
        return list(_iter_changes(old_job, new_job))

    def _create_prediction_job(self, directory: Path) -> PredictionJob:
        return PredictionJob(self.samples, partial(self.open_extractor, directory))

    async def _train(self, job: TrainingJob) -> None:
        try:
            await job.run(self.training_config.command)
            if job.is_saved:
                job.stage, job.progress = "Running the new model", 0
                job.changes = await self._reload_model(
                    self.training_config.output_directory
                )
                job.status = "done"
        except asyncio.CancelledError:
            job.status = "stopped"
            raise
        except (OSError, StructorError) as error:
            job.log.append(str(error))
        finally:
            if job.status == "running":
                job.status = "failed"


def _iter_changes(
    old_job: PredictionJob, new_job: PredictionJob
) -> Iterator[ValueChange]:
    for sample, prediction in old_job.predictions.items():
        old, new = prediction.voted, new_job.predictions[sample].voted
        if old is not None and new is not None:
            for name in old | new:
                typed = (v[name].value.typed if name in v else () for v in (old, new))
                before, after = map(join_values, typed)
                if before != after:
                    yield ValueChange(sample.id, name, before, after)
        elif old is not new:
            before, after = ("no item" if v is None else "an item" for v in (old, new))
            yield ValueChange(sample.id, None, before, after)
