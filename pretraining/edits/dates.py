"""Other dates beside a page's labelled date."""

from datetime import date, timedelta

from pretraining.edits.editor import PageEditor
from pretraining.edits.elements import add_row

_NUMERIC_FORMATS = ("%Y-%m-%d", "%d.%m.%Y")  # unambiguous in any locale
_ENGLISH_FORMATS = ("%B %-d, %Y", "%-d %B %Y", "%b %-d, %Y", "%-d %b %Y")
_FORMATS = (*_NUMERIC_FORMATS, *_ENGLISH_FORMATS, "%d/%m/%Y", "%m/%d/%Y", "%B %Y", "%Y")


def _add_dates(editor: PageEditor, field: str, key: str, days: tuple[int, int]) -> bool:
    """Add a date labelled by `key`, offset from the labelled one within `days`.

    As a contrast, a page without `field` may gain it in the same format.
    """
    anchor, typed = editor.find_field(field), editor.get_typed(field)
    if anchor is None and not editor.is_absent(field):
        return False
    day = date(2012, 1, 1) + timedelta(editor.rng.randrange(5000))
    if typed:
        day = date.fromisoformat(typed[:10] + "0000-01-01"[len(typed) :])
    shown = editor.get_shown(field)
    defaults = _NUMERIC_FORMATS + _ENGLISH_FORMATS * (editor.language == "en")
    formats = [f for f in _FORMATS if day.strftime(f) in shown] or defaults
    date_format = editor.rng.choice(formats)
    if anchor is None:
        anchor = editor.heading
        if key in ("updated", "first_published") or editor.chance(0.5):
            phrase_key = "date_posted" if field == "date_published" else field
            text = day.strftime(date_format)
            add_row(editor, anchor, editor.choose_phrase(phrase_key), text)
            editor.set_label(field, text, day.isoformat())
    other = day + timedelta(editor.rng.randint(*days))
    add_row(editor, anchor, editor.choose_phrase(key), other.strftime(date_format))
    return True


def add_job_date(editor: PageEditor) -> bool:
    key = editor.rng.choice(("updated", "closing", "closing"))
    return _add_dates(editor, "date_posted", key, (2, 60))


def add_article_update(editor: PageEditor) -> bool:
    return _add_dates(editor, "date_published", "updated", (2, 400))


def add_first_publication(editor: PageEditor) -> bool:
    return _add_dates(editor, "publication_date", "first_published", (-20_000, -400))
