"""Which pages are detail pages, given the model's probability for each."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from scrapy_structor.dom.document import Document
from scrapy_structor.induction.clustering import find_nearest
from scrapy_structor.induction.known_features import Features, KnownFeatures
from scrapy_structor.induction.page_features import extract_page_features
from scrapy_structor.schema.item_schema import ItemSchema

DETAIL_THRESHOLD = 0.5
NON_DETAIL_THRESHOLD = 0.1  # between the two, the layout's mean decides
_MIN_LAYOUT_OVERLAP = 0.8
_MIN_PAGES_TO_SKIP = 3
_MAX_LAYOUTS = 32
_MAX_REJECTED_PAGES = 200


@dataclass(eq=False)
class Layout:
    """The detail-page probabilities of the pages with a similar DOM."""

    dom_fingerprint: frozenset[int]
    page_count: int = 0
    probability_sum: float = 0
    max_probability: float = 0
    # Of its pages, while all of them are below NON_DETAIL_THRESHOLD.
    known: KnownFeatures = field(default_factory=KnownFeatures)


@dataclass
class Layouts:
    layouts: list[Layout] = field(default_factory=list)  # the last used is last
    # The probabilities of the last rejected pages, by digest.
    rejected: dict[str, float] = field(default_factory=dict)

    def find_detail_pages(
        self, probabilities: Mapping[Document, float], vertical: ItemSchema
    ) -> list[Document]:
        """Records the probabilities, and returns the detail pages among them."""
        layouts = {
            document: self._add_page(document, probability, vertical)
            for document, probability in probabilities.items()
        }
        detail_pages = []
        for document, probability in probabilities.items():
            self.rejected.pop(document.digest, None)
            if _is_detail(probability, layouts[document]):
                detail_pages.append(document)
            else:
                self.rejected[document.digest] = probability
        self.layouts = self.layouts[-_MAX_LAYOUTS:]
        self.rejected = dict(list(self.rejected.items())[-_MAX_REJECTED_PAGES:])
        return detail_pages

    def is_known_non_detail(self, document: Document, vertical: ItemSchema) -> bool:
        """Whether the page, or its whole structure, is known to be no detail page's."""
        layout = self._find_layout(document)
        if (
            layout
            and layout.page_count >= _MIN_PAGES_TO_SKIP
            and layout.max_probability < NON_DETAIL_THRESHOLD
            and layout.known.covers(_extract_features(document, vertical))
        ):
            return True
        probability = self.rejected.get(document.digest)
        return probability is not None and not _is_detail(probability, layout)

    def get_mean_probability(self, document: Document) -> float:
        layout = self._find_layout(document)
        return layout.probability_sum / layout.page_count if layout else 1

    def _find_layout(self, document: Document) -> Layout | None:
        return find_nearest(document.dom_fingerprint, self.layouts, _MIN_LAYOUT_OVERLAP)

    def _add_page(
        self, document: Document, probability: float, vertical: ItemSchema
    ) -> Layout:
        if layout := self._find_layout(document):
            self.layouts.remove(layout)
        self.layouts.append(layout := layout or Layout(document.dom_fingerprint))
        layout.page_count += 1
        layout.probability_sum += probability
        layout.max_probability = max(layout.max_probability, probability)
        layout.known = (
            layout.known.add(_extract_features(document, vertical))
            if layout.max_probability < NON_DETAIL_THRESHOLD
            else KnownFeatures()
        )
        return layout


def _is_detail(probability: float, layout: Layout | None) -> bool:
    mean = layout.probability_sum / layout.page_count if layout else 0
    return probability >= DETAIL_THRESHOLD or (
        probability >= NON_DETAIL_THRESHOLD and mean >= DETAIL_THRESHOLD
    )


def _extract_features(document: Document, vertical: ItemSchema) -> Features:
    features = extract_page_features(document.page, tuple(vertical.fields))
    return frozenset([*features, *map(str, document.dom_fingerprint)])
