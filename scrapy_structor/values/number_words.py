"""Small numbers as words, in the languages that recipes most often use."""

import re
import unicodedata

_ONE_TO_TWELVE = (
    "one two three four five six seven eight nine ten eleven twelve",
    "eine zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
    "une deux trois quatre cinq six sept huit neuf dix onze douze",
    "una dos tres cuatro cinco seis siete ocho nueve diez once doce",
    "un due tre quattro cinque sei sette otto nove dieci undici dodici",
    "uma duas três quatro cinco seis sete oito nove dez onze doze",
    "één twee drie vier vijf zes zeven acht negen tien elf twaalf",
)
_ENGLISH_DIGITS = _ONE_TO_TWELVE[0].split()[:9]
_ENGLISH_TENS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50}
_OTHER_WORDS = {
    0.5: "half|half a|half an|a half|halbe|eine halbe|einer halben|halbes|ein halbes"
    "|demi|une demi|media|meia|mezz|mezza|een half|pół",
    1: "a|an|ein|einer|um|een",
    1.5: "anderthalb|eineinhalb|anderhalf|półtorej|полтора",
    2: "dois",
    2.5: "zweieinhalb",
    3.5: "dreieinhalb",
    14: "fourteen",
    15: "fifteen|fünfzehn|quinze|quince|quindici|vijftien",
    16: "sixteen",
    18: "eighteen",
    20: "zwanzig|vingt|veinte|venti|vinte|twintig",
    30: "dreißig|trente|treinta|trenta|trinta|dertig",
    40: "vierzig|quarante|cuarenta|quaranta|quarenta|veertig",
    60: "sixty",
    90: "ninety",
}
_VALUE_BY_WORD: dict[str, float] = {
    **{
        word: value
        for words in _ONE_TO_TWELVE
        for value, word in enumerate(words.split(), 1)
    },
    **_ENGLISH_TENS,
    **{
        f"{tens_word} {digit_word}": tens + digit
        for tens_word, tens in _ENGLISH_TENS.items()
        for digit, digit_word in enumerate(_ENGLISH_DIGITS, 1)
    },
    **{
        word: value
        for value, words in _OTHER_WORDS.items()
        for word in words.split("|")
    },
}
_WORDS = "|".join(sorted(_VALUE_BY_WORD, key=len, reverse=True)).replace(" ", "[ -]")
_AND_A_HALF = r"[ -]and[ -]a[ -]half"
_FRACTION = r"[1-3] ?[/⁄] ?[2-4]|[¼½¾⅓⅔]"

# Patterns without groups, for `parse_quantity`. Compile them with `re.IGNORECASE`.
NUMBER_WORD = rf"\b(?:{_WORDS})(?:{_AND_A_HALF})?"
NUMERAL = (
    rf"{_FRACTION}|\d{{1,4}}"
    rf"(?:[.,]\d{{1,2}}|(?:(?: and |[ -])(?:{_FRACTION})|[¼½¾⅓⅔])|{_AND_A_HALF})?"
)

_HALF_SUFFIX = re.compile(rf"{_AND_A_HALF}$")
_FRACTION_SUFFIX = re.compile(rf"(?: and |[ -])?({_FRACTION})$")


def parse_quantity(text: str) -> float:
    """Return the value of a match of `NUMBER_WORD` or `NUMERAL`."""
    text = text.lower()
    if half := _HALF_SUFFIX.search(text):
        return parse_quantity(text[: half.start()]) + 0.5
    if fraction := _FRACTION_SUFFIX.search(text):
        digits = fraction[1]
        value = unicodedata.numeric(digits[0])
        if len(digits) > 1:
            value /= int(digits[-1])
        return int(text[: fraction.start()] or 0) + value
    if text[0].isdecimal():
        return float(text.replace(",", "."))
    # Case-insensitive matching accepts letters that `lower` does not map, such as "ſ".
    return _VALUE_BY_WORD.get(text.replace("-", " "), 0)
