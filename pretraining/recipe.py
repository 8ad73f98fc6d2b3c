"""How the shipped model is made from a corpus."""

import gc
import logging
import shutil
import tarfile
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import batched
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from tqdm import tqdm

from pretraining.corpus import (
    generate_labelled_site,
    list_generated_seeds,
    list_site_directories,
    read_site,
)
from pretraining.examples import Example
from pretraining.fitting import Schedule, fit_weights
from pretraining.generated import Values
from pretraining.views import SharedMaterial, SiteViews
from scrapy_structor.errors import SettingError
from scrapy_structor.model.blas import limit_blas_threads
from scrapy_structor.model.files import VECTORS_FILE, WEIGHTS_FILE
from scrapy_structor.model.numpy_backend import NumpyBackend
from scrapy_structor.model.weights import Weights, load_ensemble, save_ensemble
from scrapy_structor.model.word_vectors import load_word_vectors
from scrapy_structor.storage.checkpoint import Config
from scrapy_structor.storage.model_directory import check_replaceable, replace_directory

logger = logging.getLogger(__name__)

GENERATED_SITES_PER_VERTICAL = 60
VECTORS_PATH = Path(__file__).parents[1] / "models" / VECTORS_FILE
# Platt scaling, from fold 0 and the network that had not met it.
CALIBRATION = (0.55, 0.15)
HELD_OUT_FOLD = 0
# Of the second network's last steps, which add that fold:
_FINAL_STEP_SHARE, _FINAL_LEARNING_RATE_SHARE, _HELD_OUT_WEIGHT = 0.2, 0.5, 2.5
_SITES_PER_TASK = 48

type Source = (
    Path | tuple[str, int]
)  # a real site, or a generated one's vertical and seed


@contextmanager
def open_corpus(corpus: Path) -> Iterator[Path]:
    """The directory itself or, if it holds .tar.xz archives, their unpacked copy."""
    with TemporaryDirectory() as scratch:
        archives = sorted(corpus.glob("*.tar.xz"))
        for archive in archives:
            with tarfile.open(archive) as packed:
                packed.extractall(scratch)
        directory = Path(scratch) if archives else corpus
        if not list_site_directories(directory):
            raise SettingError(
                f"{corpus} is not a corpus: no site in it has a FOLD file."
            )
        yield directory


def build_examples(
    corpus: Path, generated_count: int = GENERATED_SITES_PER_VERTICAL, seed: int = 0
) -> list[Example]:
    """From an unpacked corpus, on all cores."""
    # Sites teach only others of their fold, so a model without a fold never meets it.
    groups: dict[tuple[str, str], list[Source]] = defaultdict(list)
    for directory in list_site_directories(corpus):
        groups[directory.parent.name, (directory / "FOLD").read_text()].append(
            directory
        )
    for vertical, number in list_generated_seeds(generated_count):
        groups[vertical, ""].append((vertical, number))
    tasks = [
        task
        for sources in groups.values()
        for task in batched(
            sources,
            _SITES_PER_TASK,
            strict=False,
        )
    ]
    with ProcessPoolExecutor() as pool:
        results = pool.map(partial(_build_task_examples, corpus, seed), tasks)
        progress = tqdm(results, "Reading pages", len(tasks), mininterval=20)
        return [example for examples in progress for example in examples]


@limit_blas_threads()
def _build_task_examples(
    corpus: Path, seed: int, sources: Sequence[Source]
) -> list[Example]:
    gc.set_threshold(50_000)  # a page makes that many objects, and none is garbage
    examples: list[Example] = []
    shared = SharedMaterial()
    for source in sources:
        site = (
            read_site(source)
            if isinstance(source, Path)
            else generate_labelled_site(*source, _read_values(corpus / "values"))
        )
        views = SiteViews(site, load_word_vectors(VECTORS_PATH), shared, seed)
        examples += views.build_examples()
    return examples


_read_values = cache(Values.read)


def exclude_fold(examples: Sequence[Example], fold: int) -> list[Example]:
    """Also without its sites' namesakes, which may have another fold elsewhere."""
    names = {_get_site_stem(e.site) for e in examples if e.fold == fold}
    return [
        e for e in examples if e.fold is None or _get_site_stem(e.site) not in names
    ]


def exclude_verticals(
    examples: Sequence[Example], names: Collection[str]
) -> list[Example]:
    """Neither their pages, real or generated, nor their fields."""
    return [e for e in examples if set(names).isdisjoint(e.verticals)]


def train_model(
    examples: Sequence[Example],
    directory: Path,
    schedule: Schedule,
    device: str = "cpu",
    held_out_directory: Path | None = None,
) -> None:
    """Fit two networks, and write the model once it is whole.

    The second network meets `HELD_OUT_FOLD` only in its last steps. Before those it is
    saved to `held_out_directory`, to be scored on that fold. A stopped run resumes.
    """
    check_replaceable(directory)
    work_directory = directory.resolve().with_name(f".{directory.name}-checkpoints")
    work_directory.mkdir(parents=True, exist_ok=True)
    logger.info("Fitting %s on %d examples", directory, len(examples))
    job = _TrainingJob(examples, schedule, device, work_directory)
    if device == "cpu":
        # One thread each is faster than several, and a fork shares the examples.
        gc.freeze()
        with ProcessPoolExecutor(2, get_context("fork"), _share_job, (job,)) as pool:
            members = list(pool.map(_fit_shared_member, range(2)))
        gc.unfreeze()
    else:
        members = list(map(job.fit_member, range(2)))
    save_model(members, directory)
    if held_out_directory:
        save_model([job.load_held_out_network()], held_out_directory)
    shutil.rmtree(work_directory)


@dataclass
class _TrainingJob:
    examples: Sequence[Example]
    schedule: Schedule
    device: str
    directory: Path

    def fit_member(self, index: int) -> Weights:
        schedule = replace(self.schedule, seed=2 * self.schedule.seed + index)
        if index == 0:
            return self._fit_network(self.examples, schedule, "first")
        final_steps = round(_FINAL_STEP_SHARE * schedule.step_count)
        if not (path := self.directory / WEIGHTS_FILE).exists():
            examples = exclude_fold(self.examples, HELD_OUT_FOLD)
            own = replace(schedule, step_count=schedule.step_count - final_steps)
            save_ensemble([self._fit_network(examples, own, "held-out")], path)
        examples = [
            replace(example, weight=example.weight * _HELD_OUT_WEIGHT)
            if example.fold == HELD_OUT_FOLD
            else example
            for example in self.examples
        ]
        learning_rate = _FINAL_LEARNING_RATE_SHARE * schedule.learning_rate
        own = replace(schedule, step_count=final_steps, learning_rate=learning_rate)
        return self._fit_network(examples, own, "second", self.load_held_out_network())

    def load_held_out_network(self) -> Weights:
        return load_ensemble(self.directory / WEIGHTS_FILE, NumpyBackend())[0]

    def _fit_network(
        self,
        examples: Sequence[Example],
        schedule: Schedule,
        name: str,
        initial: Weights | None = None,
    ) -> Weights:
        vectors, checkpoint = load_word_vectors(VECTORS_PATH), self.directory / name
        *_, weights = fit_weights(
            examples, vectors, schedule, checkpoint, self.device, initial=initial
        )
        arrays = {key: weights.backend.numpy(a) for key, a in weights.arrays.items()}
        return Weights(NumpyBackend(), arrays)


_shared_jobs: list[_TrainingJob] = []  # in a forked process


def _share_job(job: _TrainingJob) -> None:
    torch.set_num_threads(1)
    _shared_jobs.append(job)


@limit_blas_threads()
def _fit_shared_member(index: int) -> Weights:
    return _shared_jobs[0].fit_member(index)


def save_model(
    members: Sequence[Weights],
    directory: Path,
    calibration: tuple[float, float] = CALIBRATION,
) -> None:
    with replace_directory(directory) as new:
        save_ensemble(members, new / WEIGHTS_FILE)
        shutil.copyfile(VECTORS_PATH, new / VECTORS_FILE)
        Config(calibration=calibration).save(new)


def _get_site_stem(name: str) -> str:
    """The longest label of a host name, such as "amazon" of "smile.amazon.co.uk"."""
    return max(name.split(".")[:-1] or [name], key=len)
