"""Lists in the cells of CSV feeds and labels files.

Inside an entry, `&#124;` escapes a vertical bar and `&#38;` an ampersand.
"""

import re
from collections.abc import Iterable
from html import unescape

LIST_SEPARATOR = " | "  # not a comma, which names contain

# The semicolon is required, as a URL may contain "&copy=1".
_CHARACTER_REFERENCE = re.compile(r"&#?\w+;")
# A feed is split at " | ", so a bar within a word needs no escape.
_ESCAPED_IN_FEED = re.compile(r"(?<!\S)\|(?!\S)|&(?=#124;|#38;)")
# A labels file is split at every bar, and all its character references are decoded.
_ESCAPED_IN_LABELS = re.compile(r"[|\n]|&(?=#?\w+;)")


def join_feed_entries(entries: Iterable[str]) -> str:
    return _join_entries(entries, _ESCAPED_IN_FEED)


def join_label_entries(entries: Iterable[str]) -> str:
    return _join_entries(entries, _ESCAPED_IN_LABELS)


def split_label_entries(cell: str) -> list[str]:
    """The returned entries still need `decode_references`."""
    return re.split(r"[|\r\n]", cell)


def decode_references(text: str) -> str:
    return _CHARACTER_REFERENCE.sub(lambda match: unescape(match[0]), text)


def _join_entries(entries: Iterable[str], escaped: re.Pattern[str]) -> str:
    return LIST_SEPARATOR.join(
        escaped.sub(lambda match: f"&#{ord(match[0])};", entry) for entry in entries
    )
