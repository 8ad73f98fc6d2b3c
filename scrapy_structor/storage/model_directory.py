"""Writing a model directory whole, or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from scrapy_structor.errors import SettingError
from scrapy_structor.model.files import WEIGHTS_FILE
from scrapy_structor.storage.checkpoint import ALL_FILES, CONFIG_FILE, RULES_FILE


def is_model(directory: Path) -> bool:
    has_content = any(
        (directory / name).is_file() for name in (WEIGHTS_FILE, RULES_FILE)
    )
    return has_content and (directory / CONFIG_FILE).is_file()


def check_replaceable(directory: Path) -> None:
    with _translate_errors(directory):
        parent = _find_existing_parent(directory)
        if not (parent.is_dir() and os.access(parent, os.W_OK)):
            raise OSError(f"{parent} is not a writable directory")
        is_free = not directory.exists() or (
            directory.is_dir() and not any(directory.iterdir())
        )
    if not (is_free or is_model(directory)):
        raise SettingError(
            f"{directory} exists and is not a model directory, so it is left alone. "
            "Give -o a new directory, an empty one, or a model to replace."
        )


@contextmanager
def replace_directory(directory: Path) -> Iterator[Path]:
    """An empty directory that replaces `directory` if the block succeeds.

    Files that are not the old model's, such as its README, are carried over.
    """
    directory = directory.resolve()
    check_replaceable(directory)
    with (
        _translate_errors(directory),
        TemporaryDirectory(
            prefix=f".{directory.name}-", dir=_find_existing_parent(directory)
        ) as name,
    ):
        new, old = Path(name, "new"), Path(name, "old")
        new.mkdir()
        yield new
        _swap_directories(directory, new, old)


def _find_existing_parent(directory: Path) -> Path:
    return next(filter(Path.exists, directory.resolve().parents), directory)


@contextmanager
def _translate_errors(directory: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SettingError(
            f"Cannot write the model to {directory}: {error}."
        ) from error


def _swap_directories(directory: Path, new: Path, old: Path) -> None:
    check_replaceable(directory)  # training takes a while
    directory.parent.mkdir(parents=True, exist_ok=True)
    try:
        if directory.exists():
            shutil.copytree(
                directory,
                new,
                symlinks=True,
                ignore=lambda index, _: ALL_FILES if Path(index) == directory else (),
                dirs_exist_ok=True,
            )
            directory.rename(old)
        new.rename(directory)
    finally:
        if old.exists() and not directory.exists():
            old.rename(directory)
