"""Model directories: what is saved, and what is refused."""

import json
import shutil

import pytest
from safetensors.numpy import load_file, save_file

from scrapy_structor.errors import ModelError, SettingError
from scrapy_structor.extraction.rule_predictor import RulePredictor
from scrapy_structor.model.files import NETWORK_FILES, WEIGHTS_FILE
from scrapy_structor.storage.checkpoint import (
    CONFIG_FILE,
    FORMAT,
    MODEL_FILES,
    Checkpoint,
    Config,
)
from tests.support.books import BOOK


@pytest.fixture
def directory(tmp_path):
    for name in MODEL_FILES:
        shutil.copy(Checkpoint.find().directory / name, tmp_path)
    return tmp_path


def test_a_saved_config_loads_with_the_files_fingerprint(directory):
    Config(calibration=(0.5, -1)).save(directory)
    fingerprint = Checkpoint.find().config.fingerprint
    assert Checkpoint.find(directory).config == Config(
        False, (0.5, -1), fingerprint, fingerprint
    )


def test_a_model_in_a_newer_format_is_refused(directory):
    (directory / CONFIG_FILE).write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(ModelError, match=f"format {FORMAT + 1}.*Upgrade"):
        Checkpoint.find(directory)


@pytest.mark.parametrize("text", ["", "[]", "{}", f'{{"format": {FORMAT}}}'])
def test_a_damaged_config_is_named(directory, text):
    (directory / CONFIG_FILE).write_text(text)
    with pytest.raises(ModelError, match=f"{CONFIG_FILE} is damaged.*Restore"):
        Checkpoint.find(directory)


@pytest.mark.parametrize("name", NETWORK_FILES)
def test_a_missing_file_is_named(directory, name):
    (directory / name).unlink()
    with pytest.raises(SettingError, match=f"lacks {name}"):
        Checkpoint.find(directory)


@pytest.mark.parametrize("name", NETWORK_FILES)
def test_a_truncated_file_names_the_setting_to_change(directory, name):
    (directory / name).write_bytes((directory / name).read_bytes()[:100])
    with pytest.raises(ModelError, match="STRUCTOR_MODEL"):
        RulePredictor(Checkpoint.find(directory))


def test_weights_for_other_features_are_refused(directory):
    weights = load_file(directory / WEIGHTS_FILE)
    weights["0/input.weight"] = weights["0/input.weight"][:, 1:].copy()
    save_file(weights, directory / WEIGHTS_FILE)
    Config().save(directory)
    with pytest.raises(ModelError, match=r"no weight input\.weight.*STRUCTOR_MODEL"):
        RulePredictor(Checkpoint.find(directory)).preload(BOOK)
