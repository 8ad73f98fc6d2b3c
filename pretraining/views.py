"""A labelled site as the network will meet it.

Its pages are viewed with peers and alone, without structured data, cropped, edited,
under users' own declarations, and as another vertical.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from random import Random

from pretraining.declarations import SiteVocabulary, declare_like_user
from pretraining.edits import edit_page, hash_names, make_not_found_page
from pretraining.edits.cropping import crop_page
from pretraining.edits.custom_lists import LIST_FIELD_NAMES, add_custom_list
from pretraining.edits.transplanting import (
    PriceBlock,
    copy_price_block,
    insert_price_block,
)
from pretraining.examples import Example, build_example
from pretraining.generated import list_extra_fields
from pretraining.weak_labels import RATING_PROPERTIES, add_weak_labels
from scrapy_structor.dom.document import Document
from scrapy_structor.dom.peers import find_peers
from scrapy_structor.dom.structured_data import remove_structured_data
from scrapy_structor.labels.label import Label, LabelledPage, LabelledSite
from scrapy_structor.model.field_features import FieldFeatures
from scrapy_structor.model.page_features import PageFeatures
from scrapy_structor.model.word_vectors import WordVectors
from scrapy_structor.schema.field_spec import FieldSpec
from scrapy_structor.schema.item_schema import ItemSchema
from scrapy_structor.training.occurrences import Occurrence, build_vocabulary
from scrapy_structor.verticals import load_vertical

# How often a site is drawn. Verticals with few real sites need each of them more.
_SITE_WEIGHTS = {"article": 0.6, "recipe": 0.8, "product": 1, "event": 1, "property": 1}
_RARE_SITE_WEIGHT, _GENERATED_SITE_WEIGHT = 1.7, 0.25
_MAX_REAL_PAGES, _MAX_GENERATED_PAGES = 4, 2
# The characters of context of each cropped copy of a site's pages.
_CONTEXT_LENGTHS = {"product": (3000, 600, 150), "article": (300,), "recipe": (400,)}
_RARE_CONTEXT_LENGTHS = (1500, 400, 100, 60)
_EDIT_COUNTS = {
    "product": 3,
    "job": 3,
    "book": 2,
    "recipe": 2,
    "article": 1,
}  # of a cropped page
_EDIT_WEIGHTS = {"product": 0.21, "article": 0.12}
_MAIN_VERTICALS = ("product", "article", "job", "recipe", "event", "book", "property")
_RARE_VERTICALS = ("auto", "camera", "movie", "nbaplayer", "restaurant", "university")
_SHOP_VERTICALS = {"auto", "book", "camera", "movie", "product"}  # shops sell them all
# Cinemas list films, venues serve food, and a recipe is often a blog post.
_OVERLAPPING_VERTICALS = {
    "event": {"movie", "restaurant"},
    "movie": {"event"},
    "property": {"restaurant"},
}
_RECIPE_AS_ARTICLE = 0.4


@dataclass
class SharedMaterial:
    """What earlier sites of one vertical and fold contribute to later ones."""

    vocabularies: list[SiteVocabulary] = field(default_factory=list)
    price_blocks: list[PriceBlock] = field(default_factory=list)


class SiteViews:
    def __init__(
        self,
        site: LabelledSite,
        vectors: WordVectors,
        shared: SharedMaterial,
        seed: int = 0,
    ) -> None:
        self._site, self._vectors, self._shared = site, vectors, shared
        self._random = Random(f"{site.name} {seed}")
        self._is_real = site.fold is not None
        self._documents = {page.page: Document(page.page) for page in site.pages}
        self._occurrences: dict[str, list[Occurrence]] = defaultdict(list)
        self._examples: list[Example] = []
        self._weight = (
            _SITE_WEIGHTS.get(site.vertical, _RARE_SITE_WEIGHT)
            if self._is_real
            else _GENERATED_SITE_WEIGHT
        )

    def build_examples(self) -> list[Example]:
        """Also adds the site's own contribution to the shared material."""
        limit = _MAX_REAL_PAGES if self._is_real else _MAX_GENERATED_PAGES
        if pages := [
            add_weak_labels(page, self._documents[page.page], self._site.vertical)
            for page in self._site.details[:limit]
        ]:
            vertical = load_vertical(self._site.vertical)
            self._add_whole_pages(pages, vertical)
            self._add_cropped_pages(pages, vertical)
        for labelled in self._site.others:
            self._add_non_detail_page(labelled)
        self._shared.vocabularies.append(
            {name: build_vocabulary(found) for name, found in self._occurrences.items()}
        )
        return self._examples

    def _add_whole_pages(self, pages: list[LabelledPage], vertical: ItemSchema) -> None:
        random, name = self._random, self._site.vertical
        is_real_article = name == "article" and self._is_real  # there are many
        weight = self._weight / len(pages) ** 0.6  # sites teach more than pages do
        for index, labelled in enumerate(pages):
            page = self._read(labelled, labelled if index != 1 else None)
            self._add("plain", page, labelled, vertical, weight)
            if index < 2 and not (is_real_article and random.random() >= 0.2):
                for _ in range(1 if name in _SITE_WEIGHTS else 2):
                    declared = self._declare(vertical)
                    self._add("declared", page, labelled, declared, weight / 3)
            if index == 0:
                self._add_as_other_vertical(
                    page, labelled, 0.25 if self._is_real else 0.12
                )
            if (
                index == 0 and self._is_real and name in ("event", "job")
            ):  # mostly prose
                negative = LabelledPage(labelled.page, {}, is_detail=False)
                self._add("foreign", page, negative, load_vertical("article"), 0.4)
        if self._is_real and (name != "article" or random.random() < 0.4):
            bare = self._obfuscate(_strip_markup(pages[-1]))
            self._add("stripped", self._read(bare), bare, vertical, 0.6 * self._weight)
        if name != "article" and name in _EDIT_COUNTS:
            self._add_edits(pages[0], vertical, 1, pages[0])
        if not self._is_real and random.random() < 0.35:
            self._add_custom_list(pages[0], vertical)
        if random.random() < 0.1 and (missing := make_not_found_page(pages[0], random)):
            self._add("not found", self._read(missing), missing, vertical, 0.4)

    def _add_cropped_pages(
        self, pages: list[LabelledPage], vertical: ItemSchema
    ) -> None:
        random, name = self._random, self._site.vertical
        lengths = _CONTEXT_LENGTHS.get(name, _RARE_CONTEXT_LENGTHS)
        for index, length in enumerate(
            lengths if self._is_real else (random.choice((150, 600)),)
        ):
            labelled = self._drop_missing_text(pages[index % len(pages)])
            if not (cropped := crop_page(labelled, random, length)):
                continue
            bare = _strip_markup(cropped)
            shown = self._obfuscate(bare if random.random() < 0.6 else cropped)
            page, weight = self._read(shown), 0.25 * self._weight
            self._add("cropped", page, shown, vertical, weight)
            if name != "article" and random.random() < 0.5:
                self._add("declared", page, shown, self._declare(vertical), weight / 2)
            if random.random() < 0.4:
                self._add_as_other_vertical(page, shown, 0.15)
            self._add_edits(cropped, vertical, _EDIT_COUNTS.get(name, 0))
            if random.random() < 0.04 and (
                missing := make_not_found_page(bare, random)
            ):
                self._add("not found", self._read(missing), missing, vertical, 0.3)
            if name == "product" and self._is_real and index < 2:
                self._exchange_price_blocks(bare, vertical)

    def _add_edits(
        self,
        labelled: LabelledPage,
        vertical: ItemSchema,
        edit_count: int,
        original: LabelledPage | None = None,
    ) -> None:
        for _ in range(edit_count):
            is_stripped = self._random.random() < 0.35
            source = _strip_markup(labelled) if is_stripped else labelled
            if edited := edit_page(source, self._site.vertical, self._random):
                edited = self._obfuscate(edited)
                page = self._read(edited, None if is_stripped else original)
                weight = _EDIT_WEIGHTS.get(self._site.vertical, 0.22)
                self._add("edited", page, edited, vertical, weight * self._weight**0.4)

    def _exchange_price_blocks(self, bare: LabelledPage, vertical: ItemSchema) -> None:
        if blocks := self._shared.price_blocks:
            weights = [1 + 2 * block.has_discount for block in blocks]
            [donor] = self._random.choices(blocks, weights)
            if edited := insert_price_block(bare, donor, self._random):
                edited = self._obfuscate(edited)
                self._add("transplanted", self._read(edited), edited, vertical, 0.25)
        if block := copy_price_block(bare, self._random):
            blocks.append(block)

    def _add_custom_list(self, labelled: LabelledPage, vertical: ItemSchema) -> None:
        name = self._random.choice(LIST_FIELD_NAMES)
        if edited := add_custom_list(labelled, name, self._random):
            declared = self._declare(vertical)
            custom = FieldSpec.from_declaration(name, list[str], {})
            fields = [*(f for f in declared.fields if f.name != name), custom]
            page = self._read(edited, self._random.choice((labelled, None)))
            self._add("declared", page, edited, declared.with_fields(fields), 0.3)

    def _add_non_detail_page(self, labelled: LabelledPage) -> None:
        random, site = self._random, self._site
        names = [site.vertical]
        if not site.details:
            names = ["product", "article", random.choice(_MAIN_VERTICALS[2:])]
        weight = (0.5 if self._is_real else 0.1) / len(site.others) ** 0.5
        page = self._read(labelled, random.choice((labelled, None)))
        for index, vertical in enumerate(map(load_vertical, names)):
            self._add("other", page, labelled, vertical, weight / (1 + index // 2))
        if random.random() < 0.3:
            self._add("other", page, labelled, self._declare(vertical), weight / 2)
        if random.random() > (1 if self._is_real else 0.3):
            return
        if cropped := crop_page(labelled, random, random.choice((100, 1000))):
            # Many are home pages, which their URL alone would give away.
            base = labelled.page.url.partition("?")[0].rstrip("/")
            url = f"{base}/c/{random.randrange(999)}"
            cropped = _strip_markup(cropped) if random.random() < 0.5 else cropped
            moved = replace(cropped, page=replace(cropped.page, url=url))
            vertical = load_vertical(names[0] if random.random() < 0.6 else names[-1])
            self._add("other", self._read(moved), moved, vertical, weight * 0.7)

    def _add_as_other_vertical(
        self, page: PageFeatures | None, labelled: LabelledPage, weight: float
    ) -> None:
        """As a vertical whose detail page this is not."""
        random, own = self._random, self._site.vertical
        excluded = {own, *_OVERLAPPING_VERTICALS.get(own, ())}
        if own in _SHOP_VERTICALS:
            excluded |= _SHOP_VERTICALS
        if own == "product" and "isbn" not in labelled.page.html.lower():
            excluded.remove("book")
        if own == "article" and "ingredient" in labelled.page.html.lower():
            excluded.add("recipe")
        options = [*_MAIN_VERTICALS * 2, *_MAIN_VERTICALS[:2] * 3, *_RARE_VERTICALS]
        name = random.choice([name for name in options if name not in excluded])
        vertical = load_vertical(name)
        if random.random() < 0.1:
            vertical = declare_like_user(vertical, [], {}, random)
        negative = LabelledPage(labelled.page, {}, is_detail=False)
        example = self._add("foreign", page, negative, vertical, weight)
        if example and (own, name) == ("recipe", "article"):
            example.detail_target = _RECIPE_AS_ARTICLE

    def _add(
        self,
        view: str,
        page: PageFeatures | None,
        labelled: LabelledPage,
        vertical: ItemSchema,
        weight: float,
    ) -> Example | None:
        if page is None:
            return None
        if not (features := FieldFeatures(page, vertical)).inputs.row_counts.any():
            return None
        example, right = build_example(features, labelled)
        for name, found in right.items():
            if found and view in ("plain", "declared"):
                self._occurrences[name].append((page.document, found))
        example.weight, example.view = weight, view
        example.site, example.fold = self._site.name, self._site.fold
        example.verticals = self._site.vertical, vertical.name
        self._examples.append(example)
        return example

    def _read(
        self, labelled: LabelledPage, original: LabelledPage | None = None
    ) -> PageFeatures | None:
        """With `original`, the site's pages other than that one are its peers."""
        document = self._documents.get(labelled.page) or Document(labelled.page)
        others = [
            other
            for page, other in self._documents.items()
            if original and page is not original.page
        ]
        self._random.shuffle(others)
        if not document.spans:
            return None
        return PageFeatures(document, find_peers(document, others), self._vectors)

    def _declare(self, vertical: ItemSchema) -> ItemSchema:
        extras = {} if self._is_real else list_extra_fields(self._site.vertical)
        vocabularies = self._shared.vocabularies
        return declare_like_user(vertical, vocabularies, extras, self._random)

    def _drop_missing_text(self, labelled: LabelledPage) -> LabelledPage:
        """Drop a long-text label that the first whole page did not cover."""
        fields, example = load_vertical(self._site.vertical).fields, self._examples[0]
        labels = dict(labelled.labels)
        for text in example.inputs.texts:
            if not example.is_labelled[text.column]:
                labels.pop(fields[text.column].name, None)
        return replace(labelled, labels=labels)

    def _obfuscate(self, labelled: LabelledPage) -> LabelledPage:
        """Some pages lose the meaning of their class names, or of their URL."""
        page = labelled.page
        if self._random.random() < 0.15:
            page = replace(page, html=hash_names(page.html, self._random))
        if self._random.random() < 0.3:
            origin = "/".join(page.url.split("/")[:3])
            page = replace(page, url=f"{origin}/p/{self._random.randrange(9999)}")
        return replace(labelled, page=page)


def _strip_markup(labelled: LabelledPage) -> LabelledPage:
    """A value that was only in markup is gone, but a buy button or an image stays."""
    labels = {
        name: label
        if label.shown or name in ("availability", "image_url")
        else Label([])
        for name, label in labelled.labels.items()
        if label.shown or label.is_none or name not in RATING_PROPERTIES
    }
    page = replace(labelled.page, html=remove_structured_data(labelled.page.html))
    return replace(labelled, page=page, labels=labels)
