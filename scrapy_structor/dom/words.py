"""Texts, class names and property paths as normalised words."""

import re
import unicodedata
from functools import lru_cache

from scrapy_structor.dom.tree import Element

WORD_PATTERN = re.compile(r"[^\W\d_]+|\d+")
_CAMEL_CASE_BOUNDARY = re.compile("[A-Z](?<=[a-z].)")
_ASCII_WORD = re.compile("[a-z]+|[A-Z]+[a-z]*|[0-9]+")
_ACCENTED = re.compile("[\xe0-\u024f]")
_UNACCENTED = {
    code: unicodedata.normalize("NFD", chr(code))[0] for code in range(0xE0, 0x250)
}
_NAMING_ATTRIBUTES = frozenset({"class", "id", "itemprop", "property", "name", "role"})
_NAMING_ATTRIBUTE = re.compile(r"data-(?:test|qa|cy|auto|component|role|hook|at$|ui)")
_MAX_NAME_LENGTH = 120


@lru_cache(maxsize=12_000)
def split_words(text: str) -> tuple[str, ...]:
    """Without case and accents, which capitals and class names often lack."""
    if text.isascii():  # the same, several times as fast
        return tuple(" ".join(_ASCII_WORD.findall(text)).lower().split())
    spaced = _CAMEL_CASE_BOUNDARY.sub(r" \g<0>", text).casefold()
    plain = spaced.translate(_UNACCENTED) if _ACCENTED.search(spaced) else spaced
    return tuple(WORD_PATTERN.findall(plain))


def get_name_text(element: Element) -> str:
    """The element's class, id and other attributes that name it."""
    return " ".join(
        [
            value[:_MAX_NAME_LENGTH]
            for attribute, value in element.source.items()
            if attribute in _NAMING_ATTRIBUTES or _NAMING_ATTRIBUTE.match(attribute)
        ]
    )
