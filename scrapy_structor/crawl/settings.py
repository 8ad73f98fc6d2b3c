"""The STRUCTOR_ settings, read and checked once."""

import ast
import json
import math
import re
import warnings
from contextlib import suppress
from typing import Any

from scrapy.exceptions import NotConfigured
from scrapy.settings import BaseSettings
from scrapy.utils.project import data_path

from scrapy_structor.errors import SettingError
from scrapy_structor.extraction.extractor import Extractor
from scrapy_structor.extraction.items import (
    DEFAULT_MIN_CONFIDENCE,
    parse_min_confidence,
)
from scrapy_structor.extraction.options import suggest_name

DEFAULTS = {
    "STRUCTOR_VERTICAL": None,
    "STRUCTOR_FIELDS": None,
    "STRUCTOR_OVERRIDES": None,
    "STRUCTOR_ALLOW": None,
    "STRUCTOR_MODEL": None,
    "STRUCTOR_DEVICE": None,
    "STRUCTOR_STORE": None,
    "STRUCTOR_EVIDENCE": False,
    "STRUCTOR_TIMESTAMP": False,
    "STRUCTOR_MIN_CONFIDENCE": DEFAULT_MIN_CONFIDENCE,
    "STRUCTOR_COMPILE": True,
    "STRUCTOR_MAX_WAIT": 30,
    "STRUCTOR_WORKERS": None,
    "STRUCTOR_MONITORING": True,
}

_QUOTED_LIST = re.compile(r"""\s*[\[(]\s*(?:[rR]?(["']).*\1|\]\s*$)""", re.DOTALL)
# What a shell leaves of ['/p/1','/p/2']: a character class that matches every URL.
_UNQUOTED_LIST = re.compile(r"\s*\[(?=.*[/,])(?:[^\[\]]|\[[^\[\]]*\])*\]\s*")


def check_names(settings: BaseSettings) -> None:
    for name in map(str, settings):
        if name.startswith("STRUCTOR_") and name not in DEFAULTS:
            raise SettingError(
                f"{name} is not a setting.{suggest_name(name, DEFAULTS)} "
                f"The settings are {', '.join(DEFAULTS)}."
            )


def create_extractor(settings: BaseSettings, with_store: bool = True) -> Extractor:
    check_names(settings)
    return Extractor(
        settings["STRUCTOR_VERTICAL"],
        model=settings["STRUCTOR_MODEL"],
        device=settings["STRUCTOR_DEVICE"],
        evidence=get_flag(settings, "STRUCTOR_EVIDENCE"),
        compile=get_flag(settings, "STRUCTOR_COMPILE"),
        allow=_parse_allow(settings["STRUCTOR_ALLOW"]),
        min_confidence=get_min_confidence(settings),
        fields=settings["STRUCTOR_FIELDS"],
        overrides=settings["STRUCTOR_OVERRIDES"],
        timestamp=get_flag(settings, "STRUCTOR_TIMESTAMP"),
        workers=settings["STRUCTOR_WORKERS"] if with_store else 0,
        store=get_store_location(settings) if with_store else None,
    )


def get_default_directory() -> str:
    try:
        return data_path("structor")
    except NotConfigured:
        # SCRAPY_SETTINGS_MODULE without a scrapy.cfg. Scrapy would disable the add-on.
        return ".scrapy/structor"


def get_store_location(settings: BaseSettings) -> str:
    return str(settings["STRUCTOR_STORE"] or get_default_directory())


def get_min_confidence(settings: BaseSettings) -> float:
    return parse_min_confidence(settings["STRUCTOR_MIN_CONFIDENCE"])


def get_max_wait(settings: BaseSettings) -> float:
    value = settings["STRUCTOR_MAX_WAIT"]
    try:
        seconds = float(value)
    except TypeError, ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise SettingError(
            f"STRUCTOR_MAX_WAIT takes a number of seconds, 0 or more, not {value!r}."
        )
    return seconds


def get_flag(settings: BaseSettings, name: str) -> bool:
    try:
        return settings.getbool(name)
    except TypeError, ValueError:
        raise SettingError(
            f"{name} takes True or False, not {settings[name]!r}."
        ) from None


def _parse_allow(value: Any) -> Any:
    """Text is one pattern, or a JSON or Python list. `getlist` splits at any comma."""
    if not isinstance(value, str):
        return value or ()
    if _QUOTED_LIST.match(value):
        with suppress(ValueError):
            return _restore_word_boundaries(json.loads(value))
        # Python keeps the backslash of "\\d", with a warning.
        with (
            suppress(ValueError, SyntaxError),
            warnings.catch_warnings(action="ignore"),
        ):
            return _restore_word_boundaries(ast.literal_eval(value.strip()))
    elif not (value.startswith('["') or _UNQUOTED_LIST.fullmatch(value)):
        return value or ()
    raise SettingError(
        f"STRUCTOR_ALLOW is not a valid JSON list or Python list: {value}. Quote each "
        "regular expression, and in a shell the whole argument."
    )


def _restore_word_boundaries(patterns: Any) -> Any:
    """In a string literal, a backslash and a "b" stand for a backspace."""
    if isinstance(patterns, list | tuple):
        return list(map(_restore_word_boundaries, patterns))
    return patterns.replace("\b", r"\b") if isinstance(patterns, str) else patterns
