import pickle
from dataclasses import dataclass, field

from itemadapter import ItemAdapter

from scrapy_structor.verticals import Book, Product, load_vertical


def test_select_fields_keeps_only_the_named_ones():
    product = load_vertical("product")
    subset = product.select_fields(["url", "sku", "currency"])
    assert subset.field_names == ["price", "sku"]
    assert subset.fingerprint != product.fingerprint
    assert product.select_fields(["name", "variants"]).field_names == [
        "name",
        "variants",
    ]


def test_only_a_list_of_variant_is_filled_from_structured_data():
    @dataclass
    class Extended(Product):
        warranty: str | None = None

    @dataclass
    class Overridden(Product):
        variants: list[str] = field(default_factory=list)

    assert load_vertical(Extended).has_variants
    assert not load_vertical(Overridden).has_variants
    assert load_vertical(Overridden).fields[-1].name == "variants"


def test_extra_fields_follow_the_declared_ones_and_survive_pickling():
    values = {"title": "Elm", "evidence": {}, "vertical": "book", "scraped_at": "now"}
    item = load_vertical("book").create_item(values, extra_names=["vertical"])
    assert isinstance(item, Book)
    assert list(ItemAdapter(item))[-3:] == ["publication_date", "vertical", "evidence"]
    assert pickle.loads(pickle.dumps(item)) == item
