"""The shipped model on one small page of each newer vertical and field."""

import json
from dataclasses import dataclass, field
from decimal import Decimal

import pytest

from scrapy_structor import Extractor

PARAGRAPHS = [
    "The harbour authority closed the eastern pier on Monday after divers found "
    "cracks in three of its piles, and ferries now leave from the fish market.",
    "Engineers expect the repairs to take until autumn. They will work at low tide, "
    "so that the channel stays open to the fishing fleet and to the lifeboat.",
    "Traders on the pier have asked the council for help with their rent. A decision "
    "is due at the next meeting, where the budget for the work will also be agreed.",
    "The pier was built in 1904 and last surveyed eleven years ago, when no fault "
    "was recorded. The authority will now survey the western pier as well.",
]


def render_page(title, main, head=""):
    links = "".join(
        f'<li><a href="/{name.lower()}">{name}</a></li>'
        for name in ("Latest", "Popular", "About", "Contact", "Account")
    )
    return (
        f'<html lang="en"><head><title>{title} | Saltmarsh</title>{head}</head><body>'
        f'<header><a href="/">Saltmarsh</a><nav><ul>{links}</ul></nav></header>'
        f"<main>{main}</main><footer><p>Saltmarsh uses cookies to count its visitors "
        "and to remember your settings. All rights reserved.</p></footer></body></html>"
    )


def render_article(paragraphs=PARAGRAPHS):
    first, *rest = (f"<p>{text}</p>" for text in paragraphs)
    return render_page(
        "Eastern pier closes for repairs",
        f"""<article><h1>Eastern pier closes for repairs</h1>
        <p class="byline">By <a rel="author" href="/staff/3">Marta Lindqvist</a>
        <time datetime="2024-03-04T09:15:00+01:00">4 March 2024</time></p>
        <div class="entry-content">{first}
        <div class="share-buttons"><a href="/s">Share</a> <a href="/m">Email</a></div>
        {"".join(rest)}</div></article>
        <section class="related"><h2>Related stories</h2><ul>
        <li><a href="/a">Lifeboat crew marks its first century of service</a></li>
        <li><a href="/b">Council approves the new coastal path</a></li></ul></section>
        <section id="comments"><h2>1 comment</h2><div class="comment">
        <b class="comment-author">gull77</b> <span>6 March 2024</span>
        <p>I have said for years that the pier was not safe, and nobody would listen
        to me. I hope that they do the job properly this time.</p></div></section>""",
    )


DESCRIPTION = [
    "A double-walled flask of brushed steel that keeps drinks hot for twelve hours "
    "and cold for a whole day. The lid unscrews to serve as a cup.",
    "Holds 750 ml",
    "Dishwasher safe",
]
PRODUCT = render_page(
    "Ridge Steel Flask",
    f"""<ol class="breadcrumb"><li><a href="/">Home</a></li>
    <li><a href="/camping">Camping</a></li><li><a href="/flasks">Drinkware</a></li>
    <li>Ridge Steel Flask</li></ol>
    <div class="product"><img src="/img/flask.jpg" alt="Ridge Steel Flask">
    <h1>Ridge Steel Flask</h1>
    <div class="rating"><span>4.6 out of 5</span> <a href="#r">128 reviews</a></div>
    <p class="price">$24.00</p><button>Add to cart</button>
    <h2>Description</h2><div class="description"><p>{DESCRIPTION[0]}</p>
    <ul><li>{DESCRIPTION[1]}</li><li>{DESCRIPTION[2]}</li></ul></div></div>
    <div class="reviews"><h2>Reviews</h2><p class="review-text">I took this on a week
    in the hills and my tea was still warm every evening. Would buy again.</p></div>""",
)
JOB = render_page(
    "Marine Engineer",
    f"""<h1>Marine Engineer</h1><ul class="job-facts">
    <li>Company: Northquay Marine Ltd</li><li>Location: Plymouth</li>
    <li>Salary: £41,000 - £47,000 a year</li><li>Job type: Full-time</li>
    <li>Posted 3 March 2024</li></ul>
    <div class="job-description"><p>{PARAGRAPHS[1]}</p><h3>Requirements</h3>
    <ul><li>A degree in civil or marine engineering</li>
    <li>Three years of experience on site</li></ul></div>
    <a class="button" href="/apply">Apply now</a>""",
)
EVENT = render_page(
    "Spring Chamber Concert",
    """<h1>Spring Chamber Concert</h1><dl>
    <dt>Date</dt><dd>18 April 2026, 19:30</dd><dt>Venue</dt><dd>Corn Exchange Hall</dd>
    <dt>Address</dt><dd>14 Market Street, Leeds LS1 6DT</dd>
    <dt>Tickets</dt><dd>£18.50</dd></dl><a href="/book">Buy tickets</a>
    <p>An evening of string quartets, with a short talk before the concert.</p>""",
)
PROPERTY = render_page(
    "Detached house with garden",
    """<h1>Detached house with garden</h1><p class="price">$425,000</p>
    <p class="address">218 Alder Lane, Portland, OR 97214</p>
    <ul class="facts"><li>3 bedrooms</li><li>2 bathrooms</li><li>1,640 sq ft</li></ul>
    <p>For sale: a bright family home on a quiet street, close to schools.</p>
    <a href="/agent">Contact agent</a>""",
)


def extract_items(vertical, html):
    with Extractor(vertical, workers=0) as extractor:
        return list(extractor.extract([("https://saltmarsh.example/p/4821", html)]))


def test_article_body_has_no_share_links_related_stories_or_comments():
    [article] = extract_items("article", render_article())
    assert article.headline == "Eastern pier closes for repairs"
    assert article.author == ["Marta Lindqvist"]
    assert article.date_published == "2024-03-04T09:15:00+01:00"
    assert article.body == "\n".join(PARAGRAPHS)


def test_body_of_more_nodes_than_the_token_limit_is_whole():
    linked = " ".join(f'<a href="/{n}">note {n}</a>, {PARAGRAPHS[n]}' for n in range(4))
    paragraphs = [f"Part {index}. {linked}" for index in range(350)]
    [article] = extract_items("article", render_article(paragraphs))
    assert [line.partition(".")[0] for line in article.body.split("\n")] == [
        f"Part {index}" for index in range(350)
    ]


def test_product_has_its_description_breadcrumbs_and_rating():
    [product] = extract_items("product", PRODUCT)
    assert product.description == "\n".join(DESCRIPTION)
    assert product.breadcrumbs == ["Camping", "Drinkware"]
    assert (product.rating, product.review_count) == (Decimal("4.6"), 128)


def test_job_has_its_salary_employment_type_and_description():
    [job] = extract_items("job", JOB)
    assert (job.salary, job.employment_type) == (
        "£41,000 - £47,000 a year",
        "Full-time",
    )
    assert job.description.split("\n") == [
        PARAGRAPHS[1],
        "Requirements",
        "A degree in civil or marine engineering",
        "Three years of experience on site",
    ]


def test_description_comes_from_json_ld_if_the_page_does_not_show_it():
    posting = {
        "@type": "JobPosting",
        "title": "Marine Engineer",
        "hiringOrganization": {"name": "Northquay Marine Ltd"},
        "datePosted": "2024-03-03",
        "description": "".join(f"<p>{text}</p>" for text in PARAGRAPHS),
    }
    script = f'<script type="application/ld+json">{json.dumps(posting)}</script>'
    head = f"<head><title>Marine Engineer</title>{script}</head>"
    [job] = extract_items(
        "job", f'<html>{head}<body><div id="root"></div></body></html>'
    )
    assert job.description == "\n".join(PARAGRAPHS)


def test_event_fields():
    [event] = extract_items("event", EVENT)
    assert event.name == "Spring Chamber Concert"
    assert event.start_date == "2026-04-18T19:30"
    assert event.address == "14 Market Street, Leeds LS1 6DT"
    assert (event.price, event.currency) == (Decimal("18.50"), "GBP")


@pytest.mark.xfail(reason="most real events in the corpus are on their venue's site")
def test_labelled_venue_is_preferred_to_the_site_name():
    [event] = extract_items("event", EVENT)
    assert event.venue == "Corn Exchange Hall"


def test_property_fields():
    [home] = extract_items("property", PROPERTY)
    assert (home.price, home.currency) == (425_000, "USD")
    assert home.address == "218 Alder Lane, Portland, OR 97214"
    assert (home.bedrooms, home.floor_area) == (3, "1,640 sq ft")


@dataclass
class Story:
    title: str | None = None
    text: str | None = field(
        default=None, metadata={"kind": "long_text", "description": "the main text"}
    )


def test_own_long_text_field_needs_no_labels():
    with Extractor(Story, allow=".", workers=0) as extractor:
        [story] = extractor.extract([("https://saltmarsh.example/1", render_article())])
    assert story.text == "\n".join(PARAGRAPHS)


@pytest.mark.parametrize(
    ("vertical", "html"),
    [
        ("article", render_article()),
        ("product", PRODUCT),
        ("job", JOB),
        ("event", EVENT),
    ],
    ids=["article", "product", "job", "event"],
)
def test_page_gives_the_item_of_its_own_vertical(vertical, html):
    [item] = extract_items(["product", "article", "job", "recipe", "event"], html)
    assert item.vertical == vertical
