"""The random choices that make a generated shop's markup and wording."""

import random
import tomllib
from functools import cache
from html import escape
from pathlib import Path


@cache
def load_phrases() -> dict[str, dict[str, str]]:
    """By language and key."""
    directory = Path(__file__).parent
    shared, own = (
        tomllib.loads((path / "phrases.toml").read_text(encoding="utf-8"))
        for path in (directory.parent / "edits", directory)
    )
    common = shared["common"] | own.pop("common")
    return {language: common | shared[language] | own[language] for language in own}


class ShopStyle:
    """A choice that has a key is made once, and so is the same for all cards."""

    def __init__(self, seed: float, names: list[str], categories: list[str]) -> None:
        self.random, self.names, self.categories = (
            random.Random(seed),
            names,
            categories,
        )
        languages = load_phrases()
        self.phrases = languages[self.random.choice([*languages, *["en"] * 4])]
        self._naming = self.random.choice(["semantic"] * 4 + ["utility", "hashed"])
        self._draws: dict[str, float] = {}

    def draw_number(self, key: str) -> float:
        """From 0 to 1."""
        return self._draws.setdefault(key, self.random.random())

    def has(self, key: str, probability: float) -> bool:
        return self.draw_number(key) < probability

    def choose_option(self, key: str, options: str = "") -> str:
        """One of the `options` separated by "|", by default the phrases of `key`."""
        choices = (options or self.phrases[key]).split("|")
        return choices[int(self.draw_number(f"option of {key}") * len(choices))]

    def format_phrase(self, key: str, value: str = "") -> str:
        number = str(self.random.randint(2, 12))
        return self.choose_option(key).replace("{n}", number).replace("{}", value)

    def render_element(
        self, tags: str, role: str, content: str, attributes: str = ""
    ) -> str:
        tag = self.choose_option(f"tag of {role}", tags)
        if self._naming == "hashed":
            name = f"css-{int(self.draw_number(role) * 1e9):x}"
        elif self._naming == "utility" or f"class_{role}" not in self.phrases:
            name = self.choose_option(role, self.phrases["class_any"] + "|||")
        else:
            name = self.choose_option(f"class_{role}") * self.has(f"{role} class", 0.9)
        return f'<{tag} class="{name}" {attributes}>{content}</{tag}>'

    def render_prose(self, max_count: int = 3) -> str:
        return "".join(
            f"<p>{escape('. '.join(self.random.choices(self.names, k=6)))}</p>"
            for _ in range(self.random.randint(1, max_count))
        )
