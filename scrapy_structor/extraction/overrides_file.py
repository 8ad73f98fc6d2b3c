"""Reading and editing the TOML file that `STRUCTOR_OVERRIDES` names."""

import tomllib
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

lazy import tomlkit

from scrapy_structor.dom.page import Page, parse_site_name
from scrapy_structor.errors import SettingError
from scrapy_structor.storage.files import write_atomically

ENTRY_KEYS = ("css", "xpath", "regex", "value", "disabled")

type KeyPath = tuple[str, ...]  # a site's name, split at unquoted dots, then a field's


def read_entries(
    path: Path, field_names: Collection[str]
) -> Iterator[tuple[str, str, Any]]:
    """Yields each entry's site, as the file spells it, its field name and its table."""
    for keys, entry in _iter_entries(_parse_toml(path, _read_text(path)), field_names):
        yield ".".join(keys[:-1]), keys[-1], entry


def normalize_site(name: str) -> set[str]:
    """Returns the values of `Page.site` that a host, URL or directory may stand for."""
    sites = {parse_site_name(name)} if (name := name.strip()) else set()
    # A directory may have the name of a host, and a host may have two spellings.
    with suppress(ValueError):
        host = Page(name if "://" in name else f"//{name}", "").site
        sites |= {host, host.encode("idna").decode()}
    return sites - {""}


def save_override(
    path: str | Path, site: str, field_name: str, entry: Mapping[str, Any] | None
) -> None:
    """Sets one field's override, such as `{"css": "h1"}`. None removes it.

    The file is created if it is missing, and keeps its comments and its layout.
    """
    path = Path(path).expanduser().resolve()
    text = _read_text(path) if path.exists() else ""
    site_keys = [
        keys
        for keys, _ in _iter_entries(_parse_toml(path, text))
        if normalize_site(".".join(keys[:-1])) & normalize_site(site)
    ]
    site_keys.sort(key=lambda keys: keys[-1] != field_name)
    document = tomlkit.parse(text)
    table: Any = document
    for key in site_keys[0][:-1] if site_keys else [site]:
        table = table.setdefault(key, tomlkit.table())
    if entry is None:
        table.pop(field_name, None)
    else:
        inline_table = tomlkit.inline_table()
        inline_table.update(entry)
        table[field_name] = inline_table
    _write_text(path, document.as_string())


def _iter_entries(
    table: Mapping[str, Any], field_names: Collection[str] = (), keys: KeyPath = ()
) -> Iterator[tuple[KeyPath, Any]]:
    """TOML reads an unquoted `[shop.example]` as nested tables, hence the recursion."""
    for key, value in table.items():
        if isinstance(value, dict) and not _is_entry(key, value, field_names):
            yield from _iter_entries(value, field_names, (*keys, key))
        else:
            yield (*keys, key), value


def _is_entry(key: str, table: Mapping[str, Any], field_names: Collection[str]) -> bool:
    plain_keys = {name for name, value in table.items() if not isinstance(value, dict)}
    if key in field_names:  # or else a part of a host, as in `[example.name]`
        return len(plain_keys) == len(table)
    return not plain_keys.isdisjoint(ENTRY_KEYS)


def _read_text(path: Path) -> str:
    try:
        content = path.read_bytes()
        is_utf16 = content.startswith((b"\xff\xfe", b"\xfe\xff"))
        return content.decode("utf-16" if is_utf16 else "utf-8-sig")
    except OSError as error:
        problem = error.strerror
    except UnicodeError:
        problem = "it is not in UTF-8"
    raise SettingError(f"Cannot read STRUCTOR_OVERRIDES {path}: {problem}.")


def _parse_toml(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text, parse_float=Decimal)
    except tomllib.TOMLDecodeError as error:
        raise SettingError(
            f"STRUCTOR_OVERRIDES {path} is not valid TOML: {error}."
        ) from None


def _write_text(path: Path, text: str) -> None:
    try:
        write_atomically(path, text.encode())
    except OSError as error:
        raise SettingError(
            f"Cannot write STRUCTOR_OVERRIDES {path}: {error.strerror}."
        ) from None
