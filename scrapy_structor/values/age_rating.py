"""Age ratings of films and games, which stay as the page writes them."""

import re

from scrapy_structor.values.text import parse_text
from scrapy_structor.values.value_type import ValueType

_AGE = r"(?:1[0-9]|21|[0-9])"
_CODE = re.compile(
    r"(?<![\w+.,-])(?:(?i:PG(?:[ -]?1[23])?|NC[ -]?17|TV[ -](?:Y7?|G|PG|14|MA))|NR"
    r"|1[2458]A|E10\+|Approved|[GRX](?=-[Rr]ated)"
    r"|(?i:not (?:yet )?rated|unrated)|T?TP|ATP|APTA|U/A"
    r"|(?:FSK|USK|BBFC|PEGI|VM|MA?|NRM?|UA|[ABKRT])(?: ab |[ /-])?1[0-8]\+?"
    rf"|(?:FSK|USK|PEGI|K|M)(?: ab |[ /-])?[03467]|{_AGE} ?\+|[+-]{_AGE})"
    r"(?![\w+]|[.,:-]\d)"
)
# A letter or a number is a rating only between separators.
_STANDALONE_CODE = re.compile(
    r"(?:^|(?<=[|·•:,(/] )|(?<=[\[(])|(?<=\D:)|(?<=(?i:rated) )|(?<=(?i:cert) ))"
    r"(?:[ABCGLMRTUX]|AL|[0679]|1[0-8])"
    r"(?=\.?$|[\])]| ?[|·•(]| [/–-] |, |(?<=[A-Z]) for )"
)
_STATEMENT = re.compile(
    rf"(?<![\d.,]){_AGE} ?"
    r"(?:años|anos|ans|anni|jahren?|jaar|years|år|lat|let|лет|freigegeben)\b"
    rf"|{_AGE}[岁歳歲]"
    r"|tous publics|todos? (?:los |el )?públicos?|^livre$|per tutti|alle leeftijden"
    r"|all ages|ohne alters|^ab \d\d?$",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r" ?[|·•:] ?| [/–-] ")
_MAX_STATEMENT_LENGTH = 60


def find_age_ratings(text: str) -> list[str]:
    statements = [
        part
        for part in (_SEPARATOR.split(text) if _STATEMENT.search(text) else ())
        if len(part) <= _MAX_STATEMENT_LENGTH and _STATEMENT.search(part)
    ]
    return [*(_CODE.findall(text) or _STANDALONE_CODE.findall(text)), *statements]


AGE_RATING = ValueType("age_rating", parse_text, find_age_ratings)
