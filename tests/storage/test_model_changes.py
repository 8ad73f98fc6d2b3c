"""What a change of model, rules or `min_confidence` does to each site's items."""

import dataclasses
from contextlib import closing

import pytest

from scrapy_structor import Extractor, StructorError
from scrapy_structor.dom.page import Page
from scrapy_structor.extraction.export import generate_module_source
from scrapy_structor.labels.label import Label, LabelledPage
from scrapy_structor.storage.checkpoint import Checkpoint
from scrapy_structor.storage.factory import open_store
from scrapy_structor.storage.records import (
    list_site_groups,
    load_counters,
    load_stored_pages,
    load_templates,
)
from scrapy_structor.training.scope import describe_changes
from scrapy_structor.training.trainer import Trainer
from scrapy_structor.verticals import Book, load_vertical
from tests.support.crawling import BOOKS, PATHS
from tests.support.labelling import render_library_page

BOOK = load_vertical("book")
LIBRARY, SAME_TEMPLATE_SITE = "http://library.test", "http://branch.test"
OTHER_SITE, SAVED = "http://other.test", "file:///saved"
CRAWLED_PATHS = PATHS[:6]


@dataclasses.dataclass
class BoundBook(Book):
    binding: str | None = None


def build_pages(origin, paths=CRAWLED_PATHS):
    pages = []
    for path in paths:
        html = render_library_page(BOOKS[path])
        if origin == OTHER_SITE:
            for old, new in [("dl>", "table>"), ("<dt>", "<tr><th>"), ("dt>", "th>")]:
                html = html.replace(old, new)
            html = html.replace("dd>", "td>").replace("<div", '<div class="other"')
        pages.append((origin + path, html))
    return pages


def train(directory, *origins, vertical=BOOK, field_name="publisher"):
    """Labels the binding as `field_name`. Returns the description of the changes."""
    pages = [
        LabelledPage(Page(url, html), {field_name: Label([BOOKS[path].binding])})
        for origin in origins
        for path in PATHS[6:9]
        for url, html in build_pages(origin, [path])
    ]
    Trainer(vertical, Checkpoint.find()).train(pages, directory)
    return "\n".join(
        describe_changes([], Checkpoint.find(directory).rule_sets, vertical)
    )


def extract(origin, paths=CRAWLED_PATHS, vertical=BOOK, **options):
    """Returns the items in the order of `paths`, and the extractor's counts."""
    pages = build_pages(origin, paths)
    with Extractor(
        vertical, allow="/book/", evidence=True, workers=0, **options
    ) as extractor:
        items = {item.url: item for item in extractor.extract(pages)}
    return [items[url] for url, _ in pages], extractor.stats.counts


def is_corrected(items):
    return [i.publisher for i in items] == [BOOKS[p].binding for p in CRAWLED_PATHS]


@pytest.mark.parametrize("labelled_origin", [LIBRARY, SAVED])
def test_correcting_one_site_relearns_no_other(tmp_path, labelled_origin):
    options = {"store": tmp_path / "store"}
    unaffected = [OTHER_SITE] + [SAME_TEMPLATE_SITE] * (labelled_origin == LIBRARY)
    before = {origin: extract(origin, **options)[0] for origin in unaffected}
    assert not is_corrected(extract(LIBRARY, **options)[0])

    options["model"] = tmp_path / "model"
    description = train(options["model"], labelled_origin)
    assert "only: publisher." in description
    assert "are not relearned" in description
    assert is_corrected(extract(LIBRARY, **options)[0])
    for origin, items in before.items():
        assert "pages/model" not in extract(origin, **options)[1]
        assert extract(origin, model=options["model"])[0] == items


def test_a_correction_of_a_live_site_serves_its_saved_pages(tmp_path):
    train(tmp_path, LIBRARY)
    assert is_corrected(extract(SAVED, model=tmp_path)[0])


def test_a_site_and_its_saved_pages_are_not_several_sites(tmp_path):
    assert "every" not in train(tmp_path, LIBRARY, SAVED)


def test_labels_from_several_sites_carry_to_a_new_site(tmp_path):
    assert "from several: publisher." in train(tmp_path, LIBRARY, OTHER_SITE)
    assert is_corrected(extract(SAME_TEMPLATE_SITE, model=tmp_path)[0])


def test_labels_of_an_own_field_carry_to_a_new_site(tmp_path):
    vertical = load_vertical(BoundBook)
    options = {"vertical": vertical, "store": tmp_path / "store"}
    extract(SAME_TEMPLATE_SITE, **options)
    model = tmp_path / "model"
    description = train(model, LIBRARY, vertical=vertical, field_name="binding")
    assert "of your own: binding." in description
    assert "relearns every boundbook site" in description
    items, counts = extract(SAME_TEMPLATE_SITE, model=model, **options)
    assert [i.binding for i in items] == [BOOKS[p].binding for p in CRAWLED_PATHS]
    assert counts["pages/model"] == len(items)


def test_another_model_votes_on_the_stored_pages(tmp_path, store_setting):
    extract(LIBRARY, store=store_setting)
    train(model := tmp_path / "model", LIBRARY)
    extract(LIBRARY, PATHS[9:10], store=store_setting, model=model)
    with closing(open_store(store_setting)) as store:
        [group] = list_site_groups(store)
        page_count = len(CRAWLED_PATHS) + 1
        assert load_counters(store, group).item_count == page_count
        assert len(load_stored_pages(store, None)) == page_count
    items, counts = extract(LIBRARY, store=store_setting, model=model)
    assert is_corrected(items)
    assert counts["pages/compiled"] > 0


@pytest.mark.parametrize("route", ["model", "compiled", "remembered"])
def test_a_field_below_min_confidence_stays_empty(tmp_path, route):
    paths = CRAWLED_PATHS if route == "compiled" else CRAWLED_PATHS[:1]
    options = {} if route == "model" else {"store": tmp_path}
    [first, *_], _ = extract(LIBRARY, paths, min_confidence=0, **options)
    confidences = {name: entry["confidence"] for name, entry in first.evidence.items()}
    threshold = max(confidences.values())
    expected = {name for name in confidences if confidences[name] == threshold}
    assert expected != confidences.keys()
    [item], counts = extract(LIBRARY, paths[:1], min_confidence=threshold, **options)
    assert counts[f"pages/{route}"] == 1
    assert {name for name in confidences if getattr(item, name)} == expected
    assert item.evidence.keys() == expected


def test_an_export_has_the_min_confidence(tmp_path):
    [first, *_], _ = extract(LIBRARY, store=tmp_path, min_confidence=0)
    threshold = max(entry["confidence"] for entry in first.evidence.values())
    [expected], _ = extract(
        LIBRARY, PATHS[:1], store=tmp_path, min_confidence=threshold
    )
    with closing(open_store(tmp_path)) as store:
        network = Checkpoint.find().network_fingerprint
        templates = load_templates(store, "library.test", BOOK, network, [])
    module = {}
    exec(generate_module_source("library.test", BOOK, templates, threshold), module)
    assert (
        module["extract"](*build_pages(LIBRARY)[0], evidence=True) == expected != first
    )


@pytest.mark.parametrize("value", [-0.1, 50, "high", None, True, float("nan")])
def test_an_invalid_min_confidence_is_refused(value):
    with pytest.raises(StructorError, match=r"STRUCTOR_MIN_CONFIDENCE.*0 to 1"):
        Extractor("book", min_confidence=value)


@pytest.mark.parametrize(
    ("version", "prefixes"),
    [(1, ["site 0a model-a", "site 0a model-b"]), (3, ["site:0a", "site:0b"])],
)
def test_groups_of_earlier_formats_are_merged(store_setting, version, prefixes):
    extract(LIBRARY, PATHS[:2], store=store_setting)
    with closing(open_store(store_setting)) as store:
        [group] = list_site_groups(store)
        entries = store.items(group)
        store.delete(group)
        del entries["learned"]["revision"]
        for prefix in prefixes:
            store.write({(f"{prefix} library.test", k): v for k, v in entries.items()})
        namesake = entries["learned"] | {"fields": ["title"]}
        store.write({(f"{prefixes[0]} other.test", "learned"): namesake})
        store.write({("store", "format"): version})
    with closing(open_store(store_setting)) as store:
        assert store.groups("site") == [group, "site/custom/book other.test"]
        assert load_counters(store, group).item_count == 4
        assert len(load_stored_pages(store, None)) == 2
        assert store.get(group, "learned") == entries["learned"]


def declare_edition(description):
    field = dataclasses.field(default=None, metadata={"description": description})
    return dataclasses.make_dataclass("Edition", [("note", str, field)], bases=(Book,))


def test_a_changed_declaration_is_relearned_and_keeps_its_counters(store_setting):
    extract(LIBRARY, vertical=declare_edition("the binding"), store=store_setting)
    changed = declare_edition("the series")
    _, counts = extract(LIBRARY, PATHS[:1], vertical=changed, store=store_setting)
    assert counts["pages/model"] == 1
    with closing(open_store(store_setting)) as store:
        [group] = list_site_groups(store)
        assert load_counters(store, group).item_count == len(CRAWLED_PATHS) + 1
        assert len(load_stored_pages(store, None)) == len(CRAWLED_PATHS)


@pytest.mark.parametrize(
    "other",
    [
        BOOK.with_fields(BOOK.fields[:2]),
        dataclasses.make_dataclass("Book", [], bases=(Book,)),
    ],
    ids=["subset of fields", "class of the same name"],
)
def test_another_schema_has_its_own_selectors(tmp_path, other):
    for vertical in (BOOK, other):
        _, counts = extract(LIBRARY, vertical=vertical, store=tmp_path)
        assert counts["pages/model"] == len(CRAWLED_PATHS)
    for vertical in (BOOK, other):
        _, counts = extract(LIBRARY, vertical=vertical, store=tmp_path)
        assert "pages/model" not in counts
