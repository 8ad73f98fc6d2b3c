"""Ratings and review counts: the product's own, and other products'."""

from pretraining.edits import elements
from pretraining.edits.dom import Element
from pretraining.edits.editor import PageEditor
from pretraining.edits.elements import create_inline, create_phrase, create_styled
from pretraining.edits.structured_data import update_entity


def create_rating(editor: PageEditor) -> tuple[Element, dict[str, str]]:
    """Return a rating widget, and the numbers that it shows by field name."""
    rng = editor.rng
    numbers = {
        "rating": f"{rng.uniform(2.8, 4.94):.{rng.choice((1, 1, 1, 2))}f}",
        "review_count": str(int(900 ** rng.random())),
    }
    if editor.chance(0.35):
        del numbers[rng.choice(list(numbers))]
    parts: list[Element | str] = ["★★★★☆ "] * editor.chance(0.3)
    for name, number in numbers.items():
        shown = number if editor.language == "en" else number.replace(".", ",")
        value = create_inline(editor, "rating", shown)
        parts += create_phrase(editor, "rating", editor.choose_phrase(name), value), " "
    return create_styled(editor, "rating", *parts), numbers


def add_rating(editor: PageEditor) -> bool:
    if not (editor.is_absent("rating") and editor.is_absent("review_count")):
        return False
    element, numbers = create_rating(editor)
    editor.insert_near(editor.choose_anchor(), elements.wrap_randomly(editor, element))
    for name, number in numbers.items():
        editor.set_label(name, number, number)
    if len(numbers) == 2 and editor.chance(0.3):
        keys = "ratingValue", editor.rng.choice(("reviewCount", "ratingCount"))
        stated = dict(zip(keys, numbers.values(), strict=True)) | {"bestRating": "5"}
        update_entity(editor, "Product", aggregateRating=stated)
    return True
