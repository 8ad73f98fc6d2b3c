"""The errors that users see. Each message names the cause and what to change."""

from collections.abc import Sequence


class StructorError(Exception):
    """Base of every error that scrapy-structor raises on purpose."""

    is_logged = False  # whether the crawl's log already has its message


class SettingError(StructorError, ValueError):
    """A setting or argument has a value that cannot be used."""


class LabelError(StructorError, ValueError):
    """Everything that is wrong with a set of labels."""

    def __init__(self, problems: Sequence[str], source: object = "the labels") -> None:
        lines = "".join(f"\n  {problem}" for problem in problems)
        super().__init__(f"Cannot use {source}:{lines}")
        self.problems = problems


class ModelError(StructorError):
    """The model cannot be loaded or run."""


class FeedError(StructorError):
    """A feed cannot be opened, written or stored."""


class StoreError(StructorError):
    """The store cannot be opened, read or written."""
