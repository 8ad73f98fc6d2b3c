"""The number of servings or pieces that a recipe makes."""

import re
from functools import cache, lru_cache

from scrapy_structor.values.number import INTEGER_PATTERN, parse_integer
from scrapy_structor.values.number_words import NUMBER_WORD, NUMERAL, parse_quantity
from scrapy_structor.values.value_type import ParseContext, ValueType

_DOZEN = r"(?:dozens?|doz|dutzend|douzaines?|docenas?|dozzin[ae]|dúzias?|dozijn)\b"
_RANGE_END = r"(?: ?(?:[-–]|to|or|bis|à) ?\d{1,4})?"
# A volume, weight, size or time is no count of servings.
_MEASURE = re.compile(
    rf"(?: [1-3]/[2-4]| ?[¼½¾⅓⅔])?{_RANGE_END}(?: ?[x×] ?\d\d?)?[ -]?"
    r"(?:[\"”″°%]|(?:[mcd]?l|k?g|gr|gram\w{0,3}|kilo\w{0,6}|lit(?:er|re|r[oi])s?|litern"
    r"|cups?|tassen?|tazas?|xícaras?|(?:fl\.? )?oz|ounces?|lbs?|pounds?|quarts?|qts?"
    r"|pints?|gallons?|tb?sps?|t(?:able|ea)spoons?|[cm]m|inch(?:es)?|k?cal|calories"
    r"|min(?:s|ut\w{1,2})?|h|hrs?|hours?|std|stunden?|мл|л|к?г|гр|мин\w{0,3})\b)",
    re.IGNORECASE,
)
_CUE = re.compile(
    r"serv|makes|yield|feeds|people|pers|por[tczç]|racion|doz|dutz|douz|docen|dúz"
)
_MAX_WORD_LENGTH = 12


@cache
def _get_dozens_pattern() -> re.Pattern[str]:
    return re.compile(
        rf"(?<![\d.,/])({NUMERAL}|{NUMBER_WORD}){_RANGE_END}[ -]?{_DOZEN}",
        re.IGNORECASE,
    )


@cache
def _get_words_pattern() -> re.Pattern[str]:
    """Articles are left out: "makes a cake" states no yield."""
    word = rf"(?!(?:an?|ein|eine|une?|una|uma?|een)\b){NUMBER_WORD}\b"
    return re.compile(
        rf"(?:^|(?<=serves )|(?<=makes )|(?<=feeds )|(?<=: )){word}"
        rf"|{word}(?= (?:servings|people|pers|por[tczç]|raciones))",
        re.IGNORECASE,
    )


@lru_cache(maxsize=4096)  # called again for each transform
def find_yields(text: str) -> list[str]:
    """Return the counts in `text`. A measure keeps its unit, so that it is rejected."""
    ends = {}
    for integer in INTEGER_PATTERN.finditer(text):
        measure = _MEASURE.match(text, integer.end())
        ends[integer.start()] = (measure or integer).end()
    if _CUE.search(text.lower()) or (len(text) <= _MAX_WORD_LENGTH and not ends):
        for word in _get_words_pattern().finditer(text):
            if (
                word[0] == text
                or word.start()
                or _CUE.match(text.lower(), word.end() + 1)
            ):
                ends[word.start()] = (_MEASURE.match(text, word.end()) or word).end()
        for dozens in _get_dozens_pattern().finditer(text):
            start, end = dozens.span()
            ends = {key: ends[key] for key in ends if not start <= key < end}
            ends[start] = end
    return [text[start:end] for start, end in sorted(ends.items())]


def parse_yield(text: str, context: ParseContext) -> int | None:
    if text.isdecimal():
        return parse_integer(text, context) or None
    if dozens := _get_dozens_pattern().search(text):
        return round(12 * parse_quantity(dozens[1])) or None
    if integer := INTEGER_PATTERN.search(text):
        count = parse_integer(integer[0], context) or 0
        return count if count > 0 and not _MEASURE.match(text, integer.end()) else None
    if (
        _get_words_pattern().fullmatch(text)
        and (words := parse_quantity(text)) % 1 == 0
    ):
        return int(words) or None
    return None


# The name is that of `INTEGER`, as it is an input of the network.
RECIPE_YIELD = ValueType("integer", parse_yield, find_yields)
