"""Text transforms, which take a bare value out of a span's text.

A transform is a sequence of (operation, argument) steps, so that a selector can store
it and repeat it on other pages.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.values.availability import (
    STOCK_STATES,
    find_availability,
    parse_availability,
)
from scrapy_structor.values.duration import find_duration_parts

type TransformStep = tuple[str, str]
type TextTransform = tuple[TransformStep, ...]

SEPARATORS = (
    *(
        ":",
        "：",
        ";",
        "|",
        "(",
        "（",
        ")",
        "[",
        " - ",
        " – ",
        " — ",
        ",",
        "·",
        "•",
        "/",
    ),
    *(". ", " by ", " at ", " in ", " ", "]", "）", "】"),
)
_CLOSING = (")", "]", "）", "】")
_FIELD_SEPARATORS = ("|", "·", "•", "/")
# Chinese writes a dot inside a foreign name.
_MARK = r"(?:[,;/|、，]|(?<![\u4e00-\u9fff])[·•])(?! ?(?:Jr|Sr|Inc|Ph\.?D|M\.?D)\b)"
_SPLITS = {
    "marks": re.compile(_MARK),
    "words": re.compile(rf",? (?:and|und|et|with|[&yeи]) |{_MARK}"),
}
_SLICES = {
    "drop_first": slice(1, None),
    "drop_last": slice(-1),
    "drop_ends": slice(1, -1),
}
_EDGES = " :：,，;|–—·•/>›»*▢□"
_URL = re.compile(r"https?://\S*/|/(?=\S*[/.?\d])\S+")
_COLON = re.compile(r"[:：=](?!/)|(?<=\w )#")
_CAPTION_WORDS = re.compile(r"\b[^\W\d][\w.#/-]*(?: [^\W\d][\w.#/-]*){0,2} ?.$")
_NEXT_CAPTION = re.compile(r" [^\W\d][\w-]{1,24} ?[:：]")
# A name inside a sentence: "... ist 2020 im Acme Verlag erschienen".
_PREPOSITION = re.compile(
    r" (?:by|at|from|im|beim?|vo[nm]|chez|par|aux|por|pela|da|presso|bij|door) "
    r"(?=[A-ZÀ-Þ])"
)
_HEADING = re.compile(r"\D{1,60}[:：]")
_LEAD = re.compile(r"\b[^\W\d_]+(?:[ .]+[^\W\d_]+){0,2}[ .:：(]*$")


def apply_transform(
    transform: TextTransform, texts: Sequence[str], field: FieldSpec
) -> list[str]:
    """The entries that the transform leaves, in order. Only ingredients may repeat."""
    if field.is_long_text and not transform:
        return list(texts)
    if field.is_list and len(texts) > 2:
        texts = _remove_headings(texts)
    for operation, argument in transform:
        if operation in _SLICES:
            texts = texts[_SLICES[operation]]
        else:
            texts = [
                part
                for text in texts
                for part in _apply(operation, argument, text, field)
            ]
    entries = list(filter(None, map(_trim, texts)))
    if field.is_list and "recipeIngredient" in field.markup:
        return _remove_copies(entries)
    return list(dict.fromkeys(entries))


def _remove_headings(texts: Sequence[str]) -> Sequence[str]:
    """Remove entries such as "For the sauce:", unless most entries are like that."""
    entries = [text for text in texts if not _HEADING.fullmatch(text)]
    return entries if 2 * len(entries) > len(texts) else texts


def _remove_copies(entries: list[str]) -> list[str]:
    """Return one copy of a list that the page repeats whole, as for printing."""
    for length in range(1, len(entries) // 2 + 1):
        copy_count, remainder = divmod(len(entries), length)
        if not remainder and entries == entries[:length] * copy_count:
            return entries[:length]
    return entries


def iter_transforms(texts: Sequence[str], field: FieldSpec) -> Iterator[TextTransform]:
    """The transforms worth trying, the simplest first."""
    if field.kind.find:
        yield from _iter_typed_transforms(texts[0], field.kind.find(texts[0]))
        if field.kind.name == "duration" and find_duration_parts(texts[0]):
            yield (("sum", ""),)
        return
    transforms = (
        list(_iter_text_transforms(texts[0], field)) if len(texts) == 1 else [()]
    )
    yield from transforms
    if field.is_list and len(texts) > 1 and "itemListElement" in field.markup:
        # A breadcrumb trail may start at the home page and end at its own.
        yield from (((operation, ""),) for operation in _SLICES)
    if field.is_list and len(texts) == 1:
        splits = [
            ("split", name) for name, split in _SPLITS.items() if split.search(texts[0])
        ]
        for transform in transforms:
            if all(step[1] not in (",", "/", " ") for step in transform):
                yield from ((*transform, split) for split in splits)


def imply_stock_states(text: str) -> list[TextTransform]:
    """Transforms that map `text` to each state other than the one it parses to."""
    stated = parse_availability(text) if find_availability(text) else None
    return [
        (("means", f"{state}={text}"),) for state in STOCK_STATES if state != stated
    ]


def _apply(operation: str, argument: str, text: str, field: FieldSpec) -> list[str]:
    match operation:
        case "after":
            return [text.partition(argument)[2]]
        case "after_last":
            return [text.rpartition(argument)[2]]
        case "before":
            return [_trim(text).partition(argument)[0]]
        case "before_last":
            return [text.rpartition(argument)[0] or text]
        case "before_caption":
            return _NEXT_CAPTION.split(text, maxsplit=1)[:1]
        case "means":
            state, _, wording = argument.partition("=")
            return [state] if text == wording else []
        case "split":
            return _SPLITS[argument].split(text)
        case "split_at":
            return text.split(argument)
        case "proper_name":
            return [_get_proper_name(text)]
        case "sum":
            return [" + ".join(find_duration_parts(text))]
        case "words":
            return [" ".join(_trim(text).split()[: int(argument)])]
    found = field.kind.find(text) if field.kind.find else []
    return found[int(argument) :][:1]


def _get_proper_name(text: str) -> str:
    """Return the capitalized words that `text` starts with."""
    words = []
    for word in text.split():
        if not (word[0].isupper() or word == "&"):
            break
        words.append(word)
        if word.endswith((",", ";")) or (word.endswith(".") and len(word) > 4):
            break
    return " ".join(words).rstrip(".& ")


def _trim(text: str) -> str:
    if text.startswith(("/", "http")) and _URL.fullmatch(text):
        return text  # its slashes are part of it
    text = text.strip(_EDGES)
    if text[:1].isalnum() and text[-1].isalnum():
        return text
    text = (
        text.removeprefix("= ").removeprefix("# ").removeprefix("- ").removesuffix(" -")
    )
    if text.startswith("(") and ")" not in text[:-1]:
        text = text[1:].removesuffix(")")
    elif text.endswith("(") or (text.endswith(")") and "(" not in text):
        text = text[:-1]
    return text.strip(_EDGES)


def _iter_typed_transforms(text: str, found: list[str]) -> Iterator[TextTransform]:
    for index, part in enumerate(found[:6]):
        offset = text.find(part)
        if lead := _LEAD.search(text, max(offset - 40, 0), offset):
            yield ("after", lead[0].strip()), ("find", "0")
        yield (("find", str(index)),)


def _iter_text_transforms(text: str, field: FieldSpec) -> Iterator[TextTransform]:
    captions = [
        words[0]
        for colon in islice(_COLON.finditer(text), 6)
        if (
            words := _CAPTION_WORDS.search(
                text, max(colon.start() - 40, 0), colon.end()
            )
        )
    ]
    captions += field.inline_caption_pattern.findall(text)[:2]
    starts: list[TextTransform] = [
        (),
        *((("after", caption),) for caption in dict.fromkeys(captions)),
    ]
    for start in starts:
        rest = "".join(apply_transform(start, [text], field))
        yield start
        for separator in SEPARATORS:
            if separator in rest and separator not in _CLOSING:
                yield *start, ("before", separator)
                if not start and rest.count(separator) > 1:
                    yield (("before_last", separator),)
        if start and _NEXT_CAPTION.search(rest):
            yield *start, ("before_caption", "")
    for preposition in dict.fromkeys(_PREPOSITION.findall(text)[:3]):
        if " " in _get_proper_name(text.partition(preposition)[2]):
            yield ("after", preposition), ("proper_name", "")
    present = [separator for separator in SEPARATORS if separator in text]
    for separator in present:
        yield (("after", separator),)
        yield (("after_last", separator),)
        rest = text.partition(separator)[2]
        ends = [
            separator for separator in present if separator != " " and separator in rest
        ]
        if ends and separator != " ":
            yield ("after", separator), ("before", min(ends, key=rest.find))
        if separator in _FIELD_SEPARATORS and 3 <= text.count(separator) <= 6:
            yield ("after", separator), ("after", separator), ("before", separator)
