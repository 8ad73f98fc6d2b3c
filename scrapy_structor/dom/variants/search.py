"""Finds and decodes parts of a page without parsing all of it."""

import json
import re
from collections.abc import Iterator
from html import unescape
from typing import Any

type JsonObject = dict[str, Any]

_DECODER = json.JSONDecoder(strict=False, parse_float=str)
_OBJECT_START = re.compile(r'\{\s*+"')
_MAX_BRACES = 500  # between an object's start and its key
_MAX_PASSES = 4


def iter_positions(
    text: str, literal: str, start: int = 0, end: int | None = None
) -> Iterator[int]:
    """`str.find` is two to five times faster than `re` at finding a literal."""
    while (start := text.find(literal, start, end)) >= 0:
        yield start
        start += len(literal)


def iter_matches(
    text: str, literal: str, pattern: re.Pattern[str]
) -> Iterator[re.Match[str]]:
    """Yield the matches of `pattern` that directly follow `literal`."""
    ends = (position + len(literal) for position in iter_positions(text, literal))
    return filter(None, (pattern.match(text, end) for end in ends))


class JsonSearch:
    """Decodes at most `_MAX_PASSES` times the length of `text` in total."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._remaining_length = _MAX_PASSES * len(text)

    def decode_value(self, start: int) -> tuple[Any, int]:
        """Return the value at `start`, or None if it is no JSON, and its end."""
        if self._remaining_length < 0:
            return None, len(self.text)
        try:
            value, end = _DECODER.raw_decode(self.text, start)
        except ValueError, RecursionError:
            # The error counts the lines before it, which costs about this much.
            self._remaining_length -= len(self.text) // 16
            return None, start
        self._remaining_length -= end - start
        return value, end

    def decode_enclosing_object(self, index: int) -> JsonObject:
        """Return the innermost object that contains `index`, or an empty one."""
        start = index
        limit = self.text.rfind("<script", 0, index) + 1
        for _ in range(_MAX_BRACES):
            if (start := self.text.rfind("{", limit, start)) < 0:
                break
            if _OBJECT_START.match(self.text, start):
                value, end = self.decode_value(start)
                if value is None or end > index:
                    return value or {}
        return {}


def unescape_attribute(value: str) -> str:
    return unescape(value.replace("&quot;", '"'))  # `unescape` is slow for each entity


def unescape_string(script: str) -> str:
    """Undo one level of escaping, for JSON inside a JavaScript string."""
    return "\\".join(part.replace('\\"', '"') for part in script.split("\\\\"))
