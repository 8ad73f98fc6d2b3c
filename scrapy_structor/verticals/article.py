from dataclasses import dataclass
from typing import ClassVar

from scrapy_structor.schema import common_fields
from scrapy_structor.schema.field_spec import describe


@dataclass
class Article:
    """A news article or a blog post."""

    schema_types: ClassVar = (
        "Article",
        "NewsArticle",
        "BlogPosting",
        "ReportageNewsArticle",
        "TechArticle",
    )
    page_cues: ClassVar = "published|updated|share|comments|min read|related articles"

    url: str | None = None
    headline: str | None = common_fields.declare_heading(
        "the headline of the article", "", ""
    )
    author: list[str] = describe(
        "the people who wrote the article",
        is_list=True,
        captions="by|byline|written by|posted by|von|por|par|di|door|av|автор|作者",
        unlike="comment|reply|says|photo|credit|editor|related",
        markup="author|article:author|creator",
        examples=common_fields.PEOPLE,
        patterns=[common_fields.PERSON],
    )
    date_published: str | None = describe(
        "the date when the article was published",
        kind="timestamp",
        captions="published|posted|date|created",
        unlike="updated|modified|comment|related|copyright",
        markup="datePublished|article:published_time|dateCreated|date|pubdate",
        examples="March 3, 2021|2022-08-30T09:15:00+02:00",
        patterns=[common_fields.FULL_DATE],
    )
    body: str | None = describe(
        "the main text of the article",
        kind="long_text",
        captions="article body|content|entry|story|post",
        unlike="comments|related|share|advertisement|newsletter|sidebar|caption",
        markup="articleBody",
    )
