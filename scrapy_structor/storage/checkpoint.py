"""A model directory's settings. Reading them imports neither torch nor numpy."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

lazy from huggingface_hub import snapshot_download

from scrapy_structor.errors import ModelError, SettingError
from scrapy_structor.induction.template_rules import (
    TemplateRules,
    mark_multi_site_fields,
)
from scrapy_structor.model.files import (
    NETWORK_FILES,
    RESTORE_HINT,
    get_shipped_directory,
)
from scrapy_structor.storage.migrations import upgrade_rules
from scrapy_structor.storage.serializers import deserialize_rules, serialize_rules

FORMAT = 2
CONFIG_FILE = "structor.json"
RULES_FILE = "lessons.json"
MODEL_FILES = (CONFIG_FILE, *NETWORK_FILES)
# Format 1 had boosted trees. A model that replaces one deletes these files.
_FORMAT_1_FILES = ("places.txt", "candidates.txt", "gate.txt")
ALL_FILES = (*MODEL_FILES, *_FORMAT_1_FILES, RULES_FILE)

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


@dataclass(frozen=True)
class Config:
    # Weights fit one release's features, so a trained model uses the installed ones.
    uses_shipped_network: bool = False
    calibration: tuple[float, float] = (1, 0)  # the slope and bias of Platt scaling
    fingerprint: str = ""  # of the directory's other files
    network_fingerprint: str = ""  # of its NETWORK_FILES
    format: int = FORMAT

    def save(self, directory: Path) -> None:
        """After the directory's other files."""
        stored = {
            "format": FORMAT,
            "uses_shipped_network": self.uses_shipped_network,
            "calibration": self.calibration,
            "fingerprint": compute_fingerprint(directory),
            "network_fingerprint": compute_fingerprint(directory, NETWORK_FILES),
        }
        (directory / CONFIG_FILE).write_text(json.dumps(stored, indent=1) + "\n")

    @classmethod
    def load(cls, directory: Path) -> Config:
        with _translate_read_errors(directory / CONFIG_FILE):
            stored = json.loads((directory / CONFIG_FILE).read_text())
            if stored["format"] == 1:
                # Its rules stay. Its weights were for another network.
                return cls(
                    uses_shipped_network=True,
                    fingerprint=stored["fingerprint"],
                    format=1,
                )
            if stored["format"] != FORMAT:
                raise ModelError(
                    f"The model in {directory} has format {stored['format']}, and this "
                    f"release reads formats up to {FORMAT}. Upgrade scrapy-structor."
                )
            slope, bias = map(float, stored["calibration"])
            return cls(
                stored["uses_shipped_network"],
                (slope, bias),
                stored["fingerprint"],
                stored.get("network_fingerprint", stored["fingerprint"]),
            )


@dataclass(frozen=True)
class Checkpoint:
    directory: Path
    config: Config

    @classmethod
    def find(cls, model: str | Path | None = None) -> Checkpoint:
        """The model in this directory or with this hub name, else the shipped one."""
        directory = _resolve_directory(model)
        _require_files(directory, [CONFIG_FILE])
        config = Config.load(directory)
        if not config.uses_shipped_network:
            _require_files(directory, NETWORK_FILES)
        elif not (directory / _FORMAT_1_FILES[0]).exists():
            _require_files(directory, [RULES_FILE])
        return cls(directory, config)

    @cached_property
    def network_source(self) -> Checkpoint:
        return Checkpoint.find() if self.config.uses_shipped_network else self

    @property
    def network_fingerprint(self) -> str:
        """Changes with the weights and their calibration, and not with the rules."""
        config = self.network_source.config
        return f"{config.network_fingerprint} {config.calibration}"

    def verify(self) -> None:
        for checkpoint in dict.fromkeys([self, self.network_source]):
            if (
                compute_fingerprint(checkpoint.directory)
                != checkpoint.config.fingerprint
            ):
                raise ModelError(
                    f"Cannot load the model in {checkpoint.directory}: its files are "
                    f"not those that were saved. {RESTORE_HINT}"
                )

    @cached_property
    def rule_sets(self) -> list[TemplateRules]:
        if not (path := self.directory / RULES_FILE).exists():
            return []
        with _translate_read_errors(path):
            rule_sets = list(map(deserialize_rules, json.loads(path.read_text())))
            if self.config.format == 1:
                return mark_multi_site_fields(upgrade_rules(rule_sets), rule_sets)
            return rule_sets


def save_rules(rule_sets: Iterable[TemplateRules], directory: Path) -> None:
    lines = ",".join(json.dumps(serialize_rules(rules)) for rules in rule_sets)
    (directory / RULES_FILE).write_text(f"[{lines}]")


def compute_fingerprint(directory: Path, names: Iterable[str] = ALL_FILES) -> str:
    paths = (directory / name for name in names if name != CONFIG_FILE)
    joined = b"".join(path.read_bytes() for path in paths if path.exists())
    return hashlib.sha256(joined).hexdigest()[:12]


def _require_files(directory: Path, names: Iterable[str]) -> None:
    if missing := [name for name in names if not (directory / name).is_file()]:
        raise SettingError(
            f"{directory} is not a model directory: it lacks {', '.join(missing)}. "
            "Point STRUCTOR_MODEL at one, or unset it for the shipped model."
        )


@contextmanager
def _translate_read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelError(f"{path} is damaged: {error!r}. {RESTORE_HINT}") from error


def _resolve_directory(model: str | Path | None) -> Path:
    if not model:
        return get_shipped_directory()
    if (directory := Path(model).expanduser()).is_dir():
        return directory
    problem = "no such directory"
    if isinstance(model, str) and _HUB_NAME.fullmatch(model):
        try:
            return Path(snapshot_download(model, allow_patterns=list(ALL_FILES)))
        except Exception as error:
            problem += f", and the hub did not give it ({type(error).__name__})"
    raise SettingError(
        f"STRUCTOR_MODEL is {str(model)!r}: {problem}. It takes a model directory or "
        "a hub name such as 'owner/model'; unset it for the shipped model."
    )
