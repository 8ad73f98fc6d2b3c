"""Edits that add other organizations and jobs to a job posting."""

from pretraining.edits import elements
from pretraining.edits.dom import create_element
from pretraining.edits.editor import PageEditor
from pretraining.edits.elements import create_styled, generate_name
from pretraining.edits.structured_data import set_meta, update_entity
from scrapy_structor.values.date import find_dates


def add_job_board(editor: PageEditor) -> bool:
    """Name a job board in the markup or, as a contrast, the visible employer."""
    if editor.find_field("company") is None:
        return False
    name = editor.choose_phrase("job_board").format(generate_name(editor))
    if editor.chance(0.3):
        name = editor.get_shown("company")[0]
    for target in editor.rng.sample(("meta", "logo", "json"), editor.rng.randint(1, 3)):
        if target == "meta":
            set_meta(editor, "og:site_name", name)
        elif target == "logo":
            logo = create_element("img", src="/static/logo.svg", alt=name)
            editor.body.insert(0, create_element("a", logo, href="/"))
        else:
            organization = {"@type": "Organization", "name": name}
            update_entity(editor, "JobPosting", hiringOrganization=organization)
    return True


def add_similar_jobs(editor: PageEditor) -> bool:
    cards = []
    for _ in range(editor.rng.randint(1, 4)):
        path = f"/jobs/{editor.rng.randrange(10**6)}"
        link = create_element("a", editor.choose_phrase("job_title"), href=path)
        company = f"{generate_name(editor)} {editor.choose_phrase('company_suffix')}"
        texts = {"company": company} | {
            key: editor.choose_phrase(key) for key in ("city", "days_ago")
        }
        parts = [create_styled(editor, key, f"{text} ") for key, text in texts.items()]
        title = create_styled(
            editor, "name", link, tag=editor.rng.choice(("h3", "div"))
        )
        cards.append(create_styled(editor, "any", title, *parts))
    section = elements.create_section(editor, "similar_jobs", cards)
    elements.insert_section(editor, editor.heading, section)
    return True


def add_relative_date(editor: PageEditor) -> bool:
    """Say how long ago the job was posted, on a page that has no date."""
    if not editor.is_absent("date_posted"):
        return False
    text = editor.choose_phrase("days_ago")
    if not (dates := find_dates(text)):
        return False
    anchors = [editor.find_field(field) for field in ("company", "location")]
    anchor = editor.rng.choice([e for e in (*anchors, editor.heading) if e is not None])
    editor.insert_near(anchor, create_styled(editor, "any", text))
    editor.set_label("date_posted", dates[0])
    return True
