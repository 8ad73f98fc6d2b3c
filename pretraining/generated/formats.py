"""Invented text, prices, dates and durations, written the way one site does."""

import re
from dataclasses import dataclass
from random import Random
from string import ascii_uppercase, digits

from .style import Style


@dataclass
class Fact:
    """Values as shown; `typed` is the parsed one, `lines` an address's parts."""

    values: list[str]
    typed: str = ""
    lines: tuple[str, ...] = ()
    note: str = ""  # what the page adds after it, such as the reason for a rating


@dataclass
class Writer:
    style: Style
    rng: Random

    def fill(self, pattern: str) -> str:
        """Expand ``{token}``, ``#`` (a digit) and ``^`` (a capital)."""
        return re.sub(r"\{[\w-]+\}|[#^]", lambda m: self._expand_token(m[0]), pattern)

    def fill_any(self, key: str) -> str:
        return self.fill(self.rng.choice(self.style.words(key)))

    def fill_site_pattern(self, key: str) -> str:
        """Like `fill_any`, in the one pattern that the site keeps to."""
        return self.fill(self.style.word(key))

    def _expand_token(self, token: str) -> str:
        match key := token.strip("{}"):
            case "#" | "^":
                return self.rng.choice(digits if key == "#" else ascii_uppercase)
            case "person":
                gap = "" if self.style.locale == "zh" else " "
                return self.fill_any("first") + gap + self.fill_any("last")
            case "money" | "sum":
                amount = self.rng.uniform(3, 60) * (900 if key == "sum" else 1)
                return self.money(amount).values[0]
            case "date":
                return self.date().values[0]
            case "phone":
                return self.fill_site_pattern("phones")
            case "postal":
                return self.fill_site_pattern("postal").replace("/", ", ")
            case "Foods":
                return self.fill_any("foods").title()
            case "host":
                return self.fill("{stem}{ending}.{tld}").lower()
        if key[0].isdigit():
            return str(self.rng.randint(*map(int, key.split("-"))))
        return self.fill_any(key)

    def money(self, dollars: float) -> Fact:
        style, rate = self.style, int(self.style.word("rate"))
        amount = dollars * rate
        whole = rate > 10 or dollars > 2500 or style.chance("whole", 0.1)
        if style.chance("charm", 0.6):
            amount = int(amount) + style.pick("cents", (0.99, 0.95, 0.9, 0))
        return self.amount(amount, not whole)

    def amount(self, amount: float, cents: bool) -> Fact:
        style, places = self.style, 2 if cents else 0
        marks = str.maketrans(".,", style.word("marks"))
        grouping = "," if style.chance("grouping", 0.85) else ""
        number = f"{amount:{grouping}.{places}f}".translate(marks)
        return Fact([style.word("money").replace("%", number)], f"{amount:.{places}f}")

    def date(self, precision: int = 3) -> Fact:
        """A date of one, two or three parts, counted from the year."""
        first, last = (2003, 2011) if self.style.old else (2012, 2025)
        year = self.rng.randint(first, last)
        month, day = self.rng.randint(1, 12), self.rng.randint(1, 28)
        text = ("%Y", self.style.word("month"), self.style.word("days"))[precision - 1]
        parts = {"Y": year, "m": f"{month:02}", "d": f"{day:02}", "n": month, "e": day}
        if "%b" in text.lower():
            name = self.style.words("months")[month - 1]
            parts |= {"B": name, "b": name[:3]}
        iso = "-".join(str(parts[code]) for code in "Ymd"[:precision])
        return Fact([substitute(text, parts)], iso)

    def duration(self, minutes: int) -> Fact:
        hour, minute = self.style.word("time_units").split(",")
        hours, rest = divmod(minutes, 60)
        if self.style.chance("minutes only", 0.25):
            hours, rest = 0, minutes
        hour = hour.replace("(s)", "s" * (hours > 1))
        gap = "" if self.style.locale in ("zh", "ja") or minute == "m" else " "
        parts = [f"{n}{gap}{unit}" for n, unit in ((hours, hour), (rest, minute)) if n]
        return Fact([" ".join(parts)], str(minutes))


def substitute(pattern: str, parts: dict[str, object]) -> str:
    return re.sub(r"%(\w)", lambda m: str(parts[m[1]]), pattern)
