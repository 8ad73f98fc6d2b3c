"""Replacing class names and ids by hashes, as CSS-in-JS builds do."""

import random
import re
from functools import cache
from zlib import crc32

from pretraining.edits import dom

# Their rules are in stylesheets that the page only links, so a hash would lose them.
_KEPT_NAMES = {*dom.HIDING_CLASSES, "sr-only", "visually-hidden", "line-through"}
_REFERENCES = ("class", "id", "for", "form", "aria-labelledby", "aria-describedby")
_SELECTOR_NAME = re.compile(r"\[[^\]]*\]|([.#])((?:[\w-]|\\.)+)")


def hash_names(html: str, rng: random.Random) -> str:
    """Hash the class names and ids of `html`, in its <style> rules too."""
    if (root := dom.parse_html(html)) is None:
        return html
    prefix, salt = rng.choice(("css-", "sc-", "_", "jsx-", "x")), rng.getrandbits(32)

    @cache
    def hash_name(name: str) -> str:
        return (
            name if name in _KEPT_NAMES else f"{prefix}{crc32(name.encode(), salt):x}"
        )

    def hash_match(match: re.Match[str]) -> str:
        if not match[1]:  # an attribute selector
            return match[0]
        return match[1] + hash_name(match[2].replace("\\", ""))

    for element in root.iter("*"):
        for attribute, value in element.items():
            if attribute in _REFERENCES:
                element.set(attribute, " ".join(map(hash_name, value.split())))
    for style in root.iter("style"):
        parts = re.split("([{}])", dom.strip_controls(style.text or ""))
        for index in range(0, len(parts) - 1, 2):
            statements, separator, prelude = parts[index].rpartition(";")
            if parts[index + 1] == "{" and not prelude.lstrip().startswith("@"):
                prelude = _SELECTOR_NAME.sub(hash_match, prelude)
                parts[index] = statements + separator + prelude
        style.text = "".join(parts)
    return dom.serialize_html(root)
