"""SWDE in its own layout, and the paper's way of counting a page as right."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from html import unescape
from pathlib import Path

from scrapy_structor.dom.candidates import Value
from scrapy_structor.dom.page import Page, decode_html
from scrapy_structor.dom.tree import normalize_text
from scrapy_structor.dom.words import split_words
from scrapy_structor.labels.label import Label, LabelledPage, LabelledSite
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.values import ParseContext
from scrapy_structor.values.text import parse_text
from scrapy_structor.verticals import load_vertical

_SITE_DIRECTORY = re.compile(r"([a-z]+)-(.+?)(?:\(\d+\))?")
_BASE = re.compile(r'<base href="([^"]+)"')


@dataclass
class NodeLabel(Label):
    """Right if a value and a labelled text are, or hold, each other's words."""

    def compute_precision_recall(
        self, value: Value, field: FieldSpec
    ) -> tuple[float, float]:
        given, true = (
            [f" {' '.join(split_words(text))} " for text in texts]
            for texts in (value.texts, self.shown)
        )
        hit = any(
            mine in peer_texts or peer_texts in mine
            for mine in given
            for peer_texts in true
        )
        hit = hit or max(super().compute_precision_recall(value, field)) > 0
        return float(hit), float(hit)


def use_node_labels(labelled: LabelledPage) -> LabelledPage:
    labels: dict[str, Label] = {
        name: NodeLabel(t.shown, t.hidden, t.typed)
        for name, t in labelled.labels.items()
    }
    return LabelledPage(labelled.page, labels)


def read_swde(root: Path, pages_per_site: int) -> Iterator[LabelledSite]:
    """From book/book-shop(2000)/0000.htm and groundtruth/book/book-shop-title.txt."""
    for directory in sorted(entry.parent for entry in root.rglob("0000.htm")):
        if not (match := _SITE_DIRECTORY.fullmatch(directory.name)):
            continue
        vertical, name = match.groups()
        labels: dict[str, dict[str, Label]] = defaultdict(dict)
        for field in load_vertical(vertical).fields:
            path = (
                root / "groundtruth" / vertical / f"{vertical}-{name}-{field.name}.txt"
            )
            for number, label in _read_labels(path, field) if path.exists() else ():
                labels[number][field.name] = label
        files = sorted(directory.glob("*.htm"))
        pages = [
            LabelledPage(_read_page(file), labels[file.stem])
            for file in random.Random(0).sample(files, min(len(files), pages_per_site))
        ]
        yield LabelledSite(name, vertical, pages, fold=0)


def _read_page(file: Path) -> Page:
    html = decode_html(file.read_bytes())
    base = _BASE.search(html, 0, 2000)
    return Page(base[1] if base else file.resolve().as_uri(), html)


def _read_labels(labels: Path, field: FieldSpec) -> Iterator[tuple[str, Label]]:
    """Two lines of heading, then a page's number, a count, and its nodes' texts."""
    for line in labels.read_text("utf-8-sig").splitlines()[2:]:
        number, _, *nodes = line.split("\t")
        texts = [normalize_text(unescape(node)) for node in nodes if node != "<NULL>"]
        yield number, _strip_label_text(texts, field)


def _strip_label_text(nodes: list[str], field: FieldSpec) -> Label:
    """SWDE labels a whole node, with any caption in it."""
    if find := field.kind.find:
        texts = [part for node in nodes for part in find(node)[:1]] or nodes
        parsed = (field.kind.parse(text, ParseContext()) for text in texts)
        is_typed = field.kind.parse is not parse_text
        return Label(texts, typed=[entry for entry in parsed if entry and is_typed])
    captions = map(field.caption_pattern.match, nodes)
    return Label(
        [
            node[caption.end() if caption else 0 :].strip(": ") or node
            for node, caption in zip(nodes, captions, strict=True)
        ]
    )
