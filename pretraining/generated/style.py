"""What stays the same on every page of a site: its language, words and classes."""

import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from html import escape
from pathlib import Path
from random import Random
from typing import Any

# The order of the columns in words.toml.
LANGUAGES = ("en", "de", "es", "pt", "fr", "it", "nl", "pl", "cs", "ru", "zh", "ja")
_FOREIGN = str.maketrans("aeioubdgklmnprstv", "oaeuipgdtrnlkmvsb")


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / f"{name}.toml").read_text("utf-8"))


def list_extra_fields(vertical: str) -> dict[str, tuple[list[str], str, str]]:
    """The further facts that its pages label, with names, description and type."""
    sites = table("sites")
    return {
        key: (names.split("|"), description, type_name)
        for key in sites["verticals"][vertical]["extras"]
        if key in sites["described"]
        for names, description, type_name in [sites["described"][key].split("; ")]
    }


class Style:
    """A site's choices. Each depends only on the seed and on the choice's key."""

    def __init__(self, vertical: str, seed: int) -> None:
        verticals = table("sites")["verticals"]
        if vertical not in verticals:
            raise ValueError(f"unknown vertical {vertical!r}; use {list(verticals)}")
        self.vertical = vertical
        self.seed = f"{vertical}/{seed}"
        self._draws: dict[str, float] = {}
        self.spec: dict[str, Any] = verticals[vertical]
        self.fields: dict[str, str] = self.spec["fields"]
        self.name_field: str = next(iter(self.fields))
        self.english = self.chance("english", 0.6)
        locales = ("en", "en", "en", "en-GB") if self.english else LANGUAGES[1:]
        self.locale = self.pick("locale", locales)
        self.old = self.chance("old", 0.2)
        # A language that no caption list knows.
        self.is_foreign = not self.english and self.chance("foreign", 0.15)
        self.site = self.word("stem") + self.word("ending")
        self.site += self.pick("site", ("", "", " Online", "Hub", " Direct", "24"))
        host = f"{self.site.replace(' ', '').lower()}.{self.word('tld')}"
        self.origin = f"http://www.{host}" if self.old else f"https://{host}"
        naming = ("none", "camel", "plain") if self.old else ("bem", "utility", "hash")
        self._naming = self.pick("naming", (*naming, "plain", "plain", "none"))
        share = 0.8 if vertical in ("product", "recipe") else 0.5
        self.markup = ""
        if not self.old and self.chance("markup", share):
            self.markup = self.pick("syntax", ("json-ld", "json-ld", "microdata"))
        self.open_graph = self.chance("og", 0.75 if self.markup else 0.3)
        # A cinema sells a film as an event, and a shop a book as a product.
        self.schema_type: str = self.pick("schema", self.spec["schema"].split("|"))
        self.state = not self.old and self.chance("state", 0.2)
        # A firm's own careers page, or a restaurant's own site.
        self.owner_field = {"job": "company", "restaurant": "name"}.get(vertical, "")
        if self.old or not self.chance("own site", 0.3):
            self.owner_field = ""

    def draw(self, key: str) -> float:
        if key not in self._draws:
            # Random digests a text seed itself, the same in every process.
            self._draws[key] = Random(f"{self.seed}/{key}").random()
        return self._draws[key]

    def chance(self, key: str, probability: float) -> bool:
        return self.draw(key) < probability

    def pick[T](self, key: str, options: Sequence[T]) -> T:
        return options[int(self.draw(key) * len(options))]

    def order(self, key: str, names: Iterable[str]) -> list[str]:
        return sorted(names, key=lambda name: self.draw(f"{key}/order/{name}"))

    def words(self, key: str) -> list[str]:
        locales, language = table("sites")["locales"], self.locale[:2]
        text: str = locales[self.locale].get(key) or locales[language].get(key, "")
        if not text:
            columns = table("words")[key].split("; ")
            text = columns[LANGUAGES.index(language) if len(columns) > 1 else 0]
        return text.split("|")

    def word(self, key: str) -> str:
        return self.pick(f"word/{key}", self.words(key))

    def is_marked(self, field: str) -> bool:
        """Whether the site's markup holds the field: real markup is seldom complete."""
        if not (self.markup and self.fields.get(field)):
            return False
        if self.schema_type != self.spec["schema"].partition("|")[0]:
            return field == self.name_field
        return field == self.name_field or self.chance(f"marked/{field}", 0.8)

    def translate(self, text: str) -> str:
        """A caption or a button's text, in the site's language."""
        return text.translate(_FOREIGN) if self.is_foreign else text

    def tag(self, name: str, role: str, inner: str = "", /, **attributes: str) -> str:
        """An element around the HTML `inner`, with the site's class for `role`."""
        pairs = {"class": self._get_class(role) if role else "", **attributes}
        text = "".join(f' {k}="{escape(v)}"' for k, v in pairs.items() if v)
        if "itemtype" in attributes:
            text += " itemscope"
        if name in ("img", "meta", "input"):
            return f"<{name}{text}>"
        return f"<{name}{text}>{inner}</{name}>"

    def _get_class(self, role: str) -> str:
        key = f"class/{role}"
        if self._naming == "none" or self.chance(f"no/{key}", 0.12):
            return ""
        if self._naming == "hash":
            prefix = self.pick("hash", ("css-", "sc-", "_", "jsx-"))
            return f"{prefix}{int(self.draw(key) * 16**7):x}"
        if self._naming == "utility":
            return " ".join(self.order(key, self.words("utility"))[:3])
        names: str = table("sites")["classes"].get(role, role.replace("_", "-"))
        name = self.pick(key, names.split("|"))
        if self._naming == "camel":
            prefix = self.pick("camel", ("lbl", "ctl00_", "txt", ""))
            return prefix + name.title().replace("-", "")
        if self._naming == "bem":
            return f"{self.pick('block', (self.vertical, 'pdp', 'c-detail'))}__{name}"
        return name
