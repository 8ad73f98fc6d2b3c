"""A news site whose article bodies are interrupted by other blocks."""

from scrapy_structor.dom.page import Page

ADVERT = '<div class="advert">Subscribe today and get three months at half price</div>'
RELATED = (
    '<ul class="related"><li><a>Ferry fares rise again this winter</a></li>'
    "<li><a>New lighthouse keeper arrives on the island</a></li></ul>"
)


def list_paragraphs(number):
    return [
        f"The council met on day {number} to discuss the repair of pier {number}.",
        "Costs",
        f"Engineers expect the work on section {number} to last {number + 2} weeks.",
        f"Residents of district {number} asked, again, for a vote on the budget.",
    ]


def get_body(number):
    return "\n".join(list_paragraphs(number))


def build_article(number, inserted=""):
    first, heading, *rest = list_paragraphs(number)
    html = (
        f"<html lang=en><title>Pier {number} | Harbour News</title>"
        "<nav><a>Home</a> <a>Costs</a> <a>Weather</a></nav>"
        f"<main><h1>Pier {number} is closed</h1><p class=teaser>{first}</p>"
        f'<div class="story"><p>{first}</p>{inserted}<h2>{heading}</h2>'
        f"{''.join(f'<p>{text}</p>' for text in rest)}</div>"
        "<section class=comments><p>I never use that pier anyway, says a reader.</p>"
        "</section></main></html>"
    )
    return Page(f"https://news.example/{number}", html)
