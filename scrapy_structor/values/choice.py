"""Values from a closed set: an enum's, or yes and no."""

import re
from collections.abc import Mapping

from scrapy_structor.values.availability import parse_availability
from scrapy_structor.values.text import normalize_key
from scrapy_structor.values.value_type import ParseContext, ValueType

YES, NO = "true", "false"
_ANSWERS = dict.fromkeys(
    ["yes", "true", "ja", "oui", "sí", "sim", "tak", "ano", "да", "是", "有"], YES
)
_ANSWERS |= dict.fromkeys(
    ["no", "false", "nein", "nee", "non", "não", "nie", "ne", "нет", "否", "无"], NO
)


def create_choice_type(choices: Mapping[str, str]) -> ValueType:
    """Return a type that finds a key of `choices` in any case and spacing."""
    names = sorted(filter(str.strip, choices), key=len, reverse=True)
    patterns = {
        name: re.compile(_build_name_pattern(name), re.IGNORECASE) for name in names
    }
    alternation = "|".join(pattern.pattern for pattern in patterns.values())
    search = rf"(?<!\w)(?<!\d[.,])(?:{alternation})(?![\w+#]|(?<=\d)[.,]\d)"

    def parse(text: str, _: ParseContext) -> str | None:
        matches = (name for name in names if patterns[name].fullmatch(text))
        return choices.get(text) or choices.get(next(matches, ""))

    return ValueType("text", parse, re.compile(search, re.IGNORECASE).findall)


def _build_name_pattern(name: str) -> str:
    """Punctuation counts at either end and in numbers: A+ is not A, nor 4.5 45."""
    tokens = re.findall(r"\d+(?:\W\d+)*|[^\W_]|^\W+|\W+$", name.strip())
    return r"[\W_]{0,3}".join(map(re.escape, tokens or [name]))


def parse_answer(text: str, _: ParseContext | None = None) -> str | None:
    if stock := parse_availability(text):
        return YES if stock == "InStock" else NO
    return _ANSWERS.get(normalize_key(text))


def find_answer(text: str) -> list[str]:
    answer = text.rpartition(":")[2].strip()
    return [answer] if len(answer) < 40 and parse_answer(answer) else []


ANSWER = ValueType("text", parse_answer, find_answer)
