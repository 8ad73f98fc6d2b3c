from dataclasses import dataclass
from decimal import Decimal
from typing import ClassVar

from scrapy_structor.schema import common_fields
from scrapy_structor.schema.field_spec import describe, not_extracted
from scrapy_structor.values.admission import ADMISSION_PRICE


@dataclass
class Event:
    """A concert, a meeting, a fair or another event."""

    schema_types: ClassVar = (
        "Event",
        "MusicEvent",
        "TheaterEvent",
        "SportsEvent",
        "BusinessEvent",
        "EducationEvent",
        "SocialEvent",
        "ComedyEvent",
        "Festival",
    )
    page_cues: ClassVar = "tickets|add to calendar|venue|doors|register|organizer"

    url: str | None = None
    name: str | None = common_fields.declare_heading(
        "the name of the event", "event", ""
    )
    start_date: str | None = describe(
        "the date when the event starts",
        kind="timestamp",
        captions="date|when|starts|start",
        unlike="end|ends|until|published|posted|updated|on sale|upcoming",
        markup="startDate|event:start_time",
        examples="Saturday, 17 October 2026|2026-07-03T19:30",
        patterns=[common_fields.FULL_DATE],
    )
    venue: str | None = describe(
        "the name of the place where the event is held",
        captions="location|where|place|hall|stage",
        unlike="organizer|address|category|city",
        markup="location",
        examples="Royal Albert Hall|City Convention Center|The Blue Room",
    )
    address: str | None = common_fields.declare_address(
        "the street address of the venue", "location.address|address"
    )
    price: Decimal | None = common_fields.declare_price(
        "tickets|admission|entry|cost", "fee|parking|donation", ADMISSION_PRICE
    )
    currency: str | None = not_extracted()
