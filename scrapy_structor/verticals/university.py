from dataclasses import dataclass
from typing import ClassVar

from scrapy_structor.schema import common_fields
from scrapy_structor.schema.field_spec import describe


@dataclass
class University:
    """A university or college."""

    schema_types: ClassVar = ("CollegeOrUniversity", "EducationalOrganization")
    page_cues: ClassVar = (
        "admissions|tuition|enrollment|undergraduate|students|campus|majors|faculty"
        "|financial aid|established|founded"
    )

    url: str | None = None
    name: str | None = common_fields.declare_heading(
        "the name of the university",
        "school|college|institution",
        "Ohio State University|University of Leeds|Reed College",
        r"(?i)universi|college|institut|school|academy",
        markup="og:site_name",
    )
    phone: str | None = common_fields.declare_phone()
    website: str | None = describe(
        "the address of the university's own website",
        kind="website",
        captions="web site|web|url|homepage|home page|visit|webseite|sitio web|сайт"
        "|网站",
        unlike="email|apply|application|share",
        markup="sameAs|url",
        examples="www.osu.edu|http://www.leeds.ac.uk",
        patterns=[r"(?i)\.(?:edu|ac)\b", r"^(?:https?://)?www\.[^/]+/?$"],
    )
    type: str | None = describe(
        "the type of the institution, such as public or private",
        captions="school type|institution type|type of school|control|sector|typ|tipo",
        unlike="degree|setting|calendar|campus",
        markup="additionalType",
        examples="Public|Private|Private not-for-profit, 4-year|Public, 2-year",
        patterns=[r"(?i)^(?:public|private|proprietary)\b", r"(?i)profit|\d[- ]year"],
    )
