from dataclasses import dataclass
from typing import ClassVar

from scrapy_structor.schema import common_fields
from scrapy_structor.schema.field_spec import describe


@dataclass
class NbaPlayer:
    """A basketball player."""

    schema_types: ClassVar = ("Person",)
    page_cues: ClassVar = (
        "born|position|draft|college|experience|career|ppg|rpg|apg|game log"
    )

    url: str | None = None
    name: str | None = common_fields.declare_heading(
        "the name of the basketball player",
        "player",
        "Michael Jordan|Dirk Nowitzki|Yao Ming",
        common_fields.PERSON,
    )
    team: str | None = describe(
        "the team that the player plays for now",
        captions="current team|club|equipo|équipe|squadra|verein|команда|球队",
        unlike="draft|drafted|college|school|former|opponent|history",
        markup="memberOf|affiliation",
        examples="Atlanta Hawks|Boston Celtics|Brooklyn Nets|Charlotte Hornets"
        "|Chicago Bulls|Cleveland Cavaliers|Dallas Mavericks|Denver Nuggets"
        "|Detroit Pistons|Golden State Warriors|Houston Rockets|Indiana Pacers"
        "|Los Angeles Clippers|Los Angeles Lakers|Memphis Grizzlies|Miami Heat"
        "|Milwaukee Bucks|Minnesota Timberwolves|New Orleans Pelicans|New York Knicks"
        "|Oklahoma City Thunder|Orlando Magic|Philadelphia 76ers|Phoenix Suns"
        "|Portland Trail Blazers|Sacramento Kings|San Antonio Spurs|Toronto Raptors"
        "|Utah Jazz|Washington Wizards",
        patterns=[r"^(?:[A-Z][a-z.]+ ){1,3}(?:\w+s|Heat|Magic|Jazz|Thunder)$"],
    )
    height: str | None = describe(
        "the height of the player",
        captions="ht|listed height|altura|größe|taille|altezza|рост|身高",
        unlike="weight|wingspan|record",
        markup="height",
        examples="6-7|6' 11\"|6 ft 3 in|201 cm",
        patterns=[r"^[5-7] ?(?:-|'|’|ft\.?) ?\d{1,2}\b", r"\b[12][.,]?\d\d ?c?m\b"],
    )
    weight: str | None = describe(
        "the weight of the player",
        captions="wt|listed weight|peso|gewicht|poids|вес|体重",
        unlike="height",
        markup="weight",
        examples="220 lbs.|185|250 lb|98 kg",
        patterns=[r"(?i)\b\d{2,3} ?(?:lbs?|pounds|kg)\b", r"^[1-3]\d\d\b"],
    )
