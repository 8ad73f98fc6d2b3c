"""Features of the elements that a selector read, and of the HTML around them."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from html import unescape
from itertools import islice

from scrapy_structor.dom.blocks import BLOCKS
from scrapy_structor.dom.candidates import Value
from scrapy_structor.dom.tree import INLINE_TAGS, Element, get_stable_names
from scrapy_structor.induction.html_features import (
    MAX_TEXT_LENGTH,
    FeatureCache,
    describe_element,
    describe_tag,
    describe_text,
    find_amounts,
)
from scrapy_structor.induction.known_features import SEPARATOR, TEXT, Features
from scrapy_structor.induction.page_features import find_hidden_elements, is_volatile
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.selectors.scan import Scan
from scrapy_structor.selectors.selector import Match, Selector
from scrapy_structor.values.availability import parse_availability

# The surroundings of a region, in start and end tags on each side.
_TAG_RADIUS = 12
_VOLATILE_TAG_RADIUS = 24
_PRICE_TAG_RADIUS = 8
_MAX_TAG_LENGTH = 200  # on average, with its text
_MAX_DESCENDANTS = 30
_MAX_PRICE_COUNT = 6
_MAX_CHECKED_ANCESTORS = 3
_MAX_SKIPPED_COPIES = 20
_WORDS = re.compile(r"\w[\w\s.'’-]*")
_LETTER = re.compile(r"[^\W\d_]")
_NAMED_STEP = re.compile(r"[\w-]+[.#]([\w-]+)")  # a tag with its class or id
_RAW_TEXT_TAGS = ("script", "style")


class RegionFeatureExtractor:
    """Collects one page's features. A token is the HTML from one "<" to the next."""

    def __init__(self, html: str, scan: Scan, matches: Iterable[Match]) -> None:
        self._html, self._scan = html, scan
        self._has_carriage_returns = "\r" in html
        self._hidden_html = "\0".join(find_hidden_elements(scan))
        self._bounds: dict[tuple[str, int], tuple[int, int] | None] = {}
        self.surroundings: dict[str, Features] = {}  # by field name
        # A long text's inline tags are no part of its neighbours' surroundings.
        self._long_text_bounds = [
            bounds
            for match in matches
            if match.span.source.startswith(BLOCKS)
            and (bounds := self._find_content_bounds(match))
        ]

    def extract_features(
        self, field: FieldSpec, selector: Selector, match: Match, value: Value
    ) -> list[str]:
        """Returns the features of the value, and adds to `surroundings`."""
        span, region = match.span, selector.locator.region
        is_long_text = span.source.startswith(BLOCKS)
        features = [f"source {BLOCKS if is_long_text else span.source}"]
        if selector.transform:
            remainder = span.texts[0].replace(value.texts[0], "^")
            shape = _WORDS.sub("a", remainder)[:MAX_TEXT_LENGTH]
            features.append(f"remainder{TEXT}{shape}")
        if match.tree is None:  # JSON
            return features
        features += _describe_elements(match, 0 if is_long_text else _MAX_DESCENDANTS)
        # An inserted or a removed row changes one of these counts.
        fragments = self._scan.results[region]
        if not field.is_list:
            features.append(f"region count{TEXT}{len(fragments)}")
        if is_long_text:
            features += {feature for feature, _ in describe_blocks(match)}
        elif not field.is_list:
            features.append(f"element count{TEXT}{len(match.tree.elements)}")
        if fragments[match.number - 1] in self._hidden_html:
            features.append("in a hidden element")
        if span.element.tag in ("meta", "title", "link"):
            return features
        radius = _VOLATILE_TAG_RADIUS if is_volatile(field) else _TAG_RADIUS
        last_number = match.parts[-1].number if match.parts else match.number
        before, inside, after = self._split_tokens(
            region, match.number, last_number, radius
        )
        cache = _text_features if is_volatile(field) else _tag_features
        tokens = before + inside + after
        self.surroundings[field.name] = frozenset(cache.get_features(tokens))
        if after:
            features += _next_tag_features[after[0].partition(">")[0]]
        if selector.locator.label_text is None and span.is_visible:
            features.append(f"previous text{describe_text(_find_label(match, before))}")
        if field.is_price:
            tokens = before[-_PRICE_TAG_RADIUS:] + inside + after[:_PRICE_TAG_RADIUS]
            prices = set(_prices.get_features(tokens))
            features.append(f"among {min(len(prices), _MAX_PRICE_COUNT)} prices")
        return features

    def _split_tokens(
        self, region: str, first_number: int, last_number: int, radius: int
    ) -> tuple[list[str], list[str], list[str]]:
        """Returns the tokens before, in and after this range of `region`'s matches."""
        first = last = self._get_bounds(region, first_number)
        if first and last_number != first_number:
            fragment = self._scan.get_fragment(region, last_number)
            last = self._find_fragment(fragment, first[1])
        if first is None or last is None:
            return [], self._scan.get_fragment(region, first_number).split("<")[1:], []
        html, start, end = self._html, first[0], last[1]
        lower = max(start - radius * _MAX_TAG_LENGTH, 0)
        upper = end + radius * _MAX_TAG_LENGTH
        inside, is_last_whole = html[start:end], upper >= len(html)
        for text_start, text_end in self._long_text_bounds:
            if text_end <= start:
                lower = max(lower, text_end)
            elif end <= text_start <= upper:
                upper, is_last_whole = text_start, True
            elif start < text_start < text_end < end:
                inside = inside.replace(html[text_start:text_end], "")
        tail, *after = html[end:upper].split("<", radius + 1)
        return (
            html[lower:start].rsplit("<", radius)[1:],
            (inside + tail).split("<")[1:],
            after if len(after) <= radius and is_last_whole else after[:-1],
        )

    def _find_content_bounds(self, match: Match) -> tuple[int, int] | None:
        """Returns the offsets of the HTML between the tags of the match's element."""
        if not (bounds := self._get_bounds(match.locator.region, match.number)):
            return None
        element, (start, end) = match.span.element, bounds
        if element is not match.region:
            index = list(match.region.source.iter(element.tag)).index(element.source)
            pattern = re.compile(rf"<(/?){re.escape(element.tag)}[\s>]", re.IGNORECASE)
            depth = 0
            for tag in pattern.finditer(self._html, start, end):
                if depth:
                    if not (depth := depth + (-1 if tag[1] else 1)):
                        end = tag.end()
                        break
                elif not tag[1] and (index := index - 1) < 0:
                    start, depth = tag.start(), 1
        return self._html.find(">", start) + 1, self._html.rfind("<", start, end)

    def _get_bounds(self, region: str, number: int) -> tuple[int, int] | None:
        if (region, number) not in self._bounds:
            self._bounds[region, number] = self._find_match(region, number)
        return self._bounds[region, number]

    def _find_match(self, region: str, number: int) -> tuple[int, int] | None:
        """Returns the offsets in the HTML of `region`'s match `number`.

        A scan gives no offsets, and a sticky header or a cart may repeat the element.
        So the search skips copies that precede the ancestors which `region` names, and
        the earlier matches with the same HTML.
        """
        fragments = self._scan.results[region][:number]
        remaining_count = fragments.count(fragment := fragments[-1])
        first = bounds = self._find_fragment(fragment, 0)
        for _ in range(remaining_count + _MAX_SKIPPED_COPIES):
            if bounds is None:
                break
            remaining_count -= self._follows_ancestors(region, bounds[0])
            if not remaining_count:
                return bounds
            bounds = self._find_fragment(fragment, bounds[0] + 1)
        return first

    def _follows_ancestors(self, region: str, offset: int) -> bool:
        for name in _list_ancestor_names(region):
            if (offset := self._html.rfind(name, 0, offset)) < 0:
                return False
            offset = self._html.rfind("<", 0, offset)
        return True

    def _find_fragment(self, fragment: str, offset: int) -> tuple[int, int] | None:
        """A scan normalizes line endings, so only the first line is searched for."""
        html = self._html
        if not (self._has_carriage_returns and "\n" in fragment):
            start = html.find(fragment, offset)
            return (start, start + len(fragment)) if start >= 0 else None
        first_line = fragment.partition("\n")[0]
        max_length = len(fragment) + fragment.count("\n")
        for _ in range(10 * _MAX_SKIPPED_COPIES):
            if (start := html.find(first_line, offset)) < 0:
                break
            source = html[start : start + max_length].replace("\r\n", "\n")
            if source.replace("\r", "\n").startswith(fragment):
                # The end tag has no line break, and ends within these bounds.
                tail = fragment.rpartition("\n")[2]
                length = len(fragment) + html.count("\r\n", start, start + max_length)
                end = html.rfind(tail, start, start + min(length, max_length))
                return start, end + len(tail)
            offset = start + 1
        return None


def describe_blocks(match: Match) -> Iterator[tuple[str, str]]:
    """Yields a feature, and the first text, for each block that a long text includes.

    No block is variable, since any new one may be an advert. Inline tags are prose,
    except for a link that fills its block, as in a list of related articles.
    """
    if (tree := match.tree) is None:
        return
    excluded_steps = set(match.locator.source.removeprefix(BLOCKS).split())
    parent_steps = {match.span.element: ""}  # of the elements that are included
    for element in tree.elements:
        if (parent := element.parent) not in parent_steps or parent is None:
            continue
        parent_step = parent_steps[parent]
        if element.tag in INLINE_TAGS:
            parent_steps[element] = parent_step
            if (element.start, element.end) != (parent.start, parent.end) or not (
                element.tag == "a" or element.classes
            ):
                continue
        step = f"{element.tag}.{''.join(element.classes[:1])}"
        if step in excluded_steps or element.start == element.end:
            parent_steps.pop(element, None)
            continue
        parent_steps[element] = step
        feature = f"block {parent_step} > {step}{_describe_id_and_state(element)}"
        yield feature, tree.nodes[element.start].text


def _describe_id_and_state(element: Element) -> str:
    if not (attributes := element.source.items()):
        return ""
    state = describe_element("", attributes).partition(SEPARATOR)[0]
    # The id of a heading or a paragraph is a link target, made from its text.
    has_stable_id = element.tag in ("div", "aside")
    return "#".join([state, *get_stable_names(element.get("id") * has_stable_id)])


def _describe_elements(match: Match, max_descendants: int) -> set[str]:
    """Describes each entry's element, descendants and ancestors in the region."""
    features = set()
    for part in match.parts or [match]:
        for entry in part.span.entries or [part.span]:
            for element in entry.element.iter_ancestors(part.region.parent):
                features.add(
                    f"in {describe_element(element.tag, element.source.items())}"
                )
            if len(source := entry.element.source):
                for child in islice(source.iter(), 1, max_descendants):
                    features.add(
                        f"contains {describe_element(child.tag, child.items())}"
                    )
    return features


@lru_cache(maxsize=4096)
def _list_ancestor_names(region: str) -> list[str]:
    """Returns the classes or ids of the nearest ancestors, the innermost first."""
    steps = map(_NAMED_STEP.match, reversed(region.split(" > ")[:-1]))
    return [step[1] for step in steps if step][:_MAX_CHECKED_ANCESTORS]


def _find_label(match: Match, preceding_tokens: list[str]) -> str:
    """Returns the nearest text with a letter before the value."""
    tree = match.tree
    if tree and (index := tree.find_label_node(match.span.start)) is not None:
        return tree.nodes[index].text
    return next(_label_texts.get_features(reversed(preceding_tokens)), "")


def _get_text(token: str) -> str:
    tag, _, text = token.partition(">")
    return "" if tag.startswith(_RAW_TEXT_TAGS) else unescape(text).strip()


def _describe_start_tag(token: str) -> tuple[str, ...]:
    return _start_tag_features[token.partition(">")[0]] if token[:1].isalpha() else ()


def _describe_tag_and_text(token: str) -> Iterator[str]:
    [element] = _start_tag_features[token.partition(">")[0]]
    if not (text := _get_text(token)):
        yield from [element] * token[:1].isalpha()
        return
    yield element + describe_text(text)
    if len(text) <= MAX_TEXT_LENGTH:
        # These still count where the element's text is variable.
        tag, separator, classes = element.partition(SEPARATOR)
        if availability := parse_availability(text):
            yield f"{tag} with {availability}{separator}{classes}"
        if _prices[token]:
            yield f"{tag} with a price{separator}{classes}"


def _find_token_amounts(token: str) -> list[str]:
    text = _get_text(token)
    return find_amounts(text) if 0 < len(text) <= MAX_TEXT_LENGTH else []


_start_tag_features = FeatureCache(lambda tag: [f"near {describe_tag(tag)}"])
_next_tag_features = FeatureCache(lambda tag: [f"before {describe_tag(tag)}"])
_tag_features = FeatureCache(_describe_start_tag)
_text_features = FeatureCache(_describe_tag_and_text)
_label_texts = FeatureCache(lambda token: filter(_LETTER.search, [_get_text(token)]))
_prices = FeatureCache(_find_token_amounts)
