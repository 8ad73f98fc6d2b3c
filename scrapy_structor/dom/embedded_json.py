"""The values in a page's embedded JSON, such as Next.js or Shopify writes.

It also holds menus, settings and other products, so only the objects that bear the
page's own name are read.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any

from scrapy_structor.dom.structured_data import Entity, iter_leaves
from scrapy_structor.values.text import normalize_key

_START = re.compile(r"""[=(]\s*+(?=\[?\s*+\{\s*+")""")
_QUOTED_START = re.compile(r"""JSON\.parse\((?="\{)""")
_NAME_KEY = re.compile(r"(?:product|job|display|full|item)?_?(?:name|title)", re.I)
_UNRELATED_KEY = re.compile(
    r"related|similar|recommend|(?<!p)reviews?$|sell(?!er|ing)|crumb|viewed", re.I
)
_STOCK_FLAG = re.compile(
    r"(?:is_?)?(?:(in_?stock|available(?:_?for_?sale)?)|sold_?out|out_?of_?stock)", re.I
)
_VARIANTS = re.compile(r"variant|variation|offers?$|skus?$", re.I)
_OFFER_KEY = re.compile(r"price|sku|gtin|isbn|^ean", re.I)
_DECODER = json.JSONDecoder(strict=False, parse_float=str)
_MAX_DOCUMENTS = 12  # in one script
_MAX_OBJECTS = 50_000
_MAX_SUBJECTS = 3
_MAX_VALUES = 200
_MAX_DEPTH = 3
_MIN_HEADING_SHARE = 0.5
# A script's objects repeat few keys.
_is_unrelated_key = lru_cache(maxsize=4096)(_UNRELATED_KEY.search)
_is_name_key = lru_cache(maxsize=4096)(_NAME_KEY.fullmatch)


def iter_embedded_entities(script: str, names: Sequence[str]) -> Iterator[Entity]:
    """The objects with one of these names. They have no type: ".brand.name"."""
    keys = [key for key in map(normalize_key, names) if key]
    objects = islice(_iter_objects(list(_iter_documents(script))), _MAX_OBJECTS)
    named = [
        (share, candidate)
        for candidate in objects
        if (share := _measure_name_share(candidate, keys))
    ]
    # "Phone 15" must not stand in for "Phone 15 Pro".
    best = max((share for share, _ in named), default=0)
    for subject in islice(
        (candidate for share, candidate in named if share == best), _MAX_SUBJECTS
    ):
        by_path = defaultdict(list)
        own = {
            key: _convert_stock_flag(key, value)
            for key, value in subject.items()
            if not (_is_unrelated_key(key) or _is_other_product(key, value))
        }
        for path, text in islice(iter_leaves(own, "", {}, _MAX_DEPTH), _MAX_VALUES):
            if text:
                by_path[path].append(text)
        yield by_path


def _iter_documents(script: str) -> Iterator[Any]:
    for start in islice(_QUOTED_START.finditer(script), _MAX_DOCUMENTS):
        with suppress(ValueError, RecursionError):
            yield _DECODER.decode(_DECODER.raw_decode(script, start.end())[0])
    end, script = 0, f"={script}"  # it may be JSON from its first character
    for start in islice(_START.finditer(script), _MAX_DOCUMENTS):
        if start.end() >= end:
            with suppress(ValueError, RecursionError):  # JavaScript that is no JSON
                document, end = _DECODER.raw_decode(script, start.end())
                yield document


def _iter_objects(pending: list[Any]) -> Iterator[dict[str, Any]]:
    """The shallowest first."""
    for value in pending:
        if isinstance(value, dict):
            yield value
            children = [v for key, v in value.items() if not _is_unrelated_key(key)]
        else:
            children = value
        pending += (child for child in children if isinstance(child, dict | list))


def _measure_name_share(candidate: dict[str, Any], keys: Sequence[str]) -> float:
    """The share of the page's name that the object bears, if that is enough."""
    if len(candidate) <= 2:  # a link or a breadcrumb
        return 0
    names = (
        normalize_key(value[:300])
        for key, value in candidate.items()
        if isinstance(value, str) and _is_name_key(key)
    )
    shares = (len(n) / len(key) for n in names for key in keys if key.startswith(n))
    return max((share for share in shares if share > _MIN_HEADING_SHARE), default=0)


def _is_other_product(key: str, value: Any) -> bool:
    """Such as accessories. A brand or an author has a name too, but is not for sale."""
    first = value[0] if isinstance(value, list) and value else value
    return (
        isinstance(first, dict)
        and not _VARIANTS.search(key)
        and any(map(_NAME_KEY.fullmatch, first))
        and any(map(_OFFER_KEY.search, first))
    )


def _convert_stock_flag(key: str, value: Any) -> Any:
    if isinstance(value, bool) and (flag := _STOCK_FLAG.fullmatch(key)):
        return "InStock" if value == bool(flag[1]) else "OutOfStock"
    return value
