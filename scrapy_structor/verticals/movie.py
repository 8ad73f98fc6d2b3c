from dataclasses import dataclass
from typing import ClassVar

from scrapy_structor.schema import common_fields
from scrapy_structor.schema.field_spec import describe


@dataclass
class Movie:
    """A film."""

    schema_types: ClassVar = ("Movie", "TVSeries")
    page_cues: ClassVar = (
        "cast|starring|runtime|running time|trailer|synopsis|plot|screenplay|box office"
        "|showtimes|subtitles|mins|country|darsteller|laufzeit|drehbuch|kinostart"
        "|reparto|duración|sinopsis|guion|país|estreno|elenco|duração|sinopse|acteurs"
        "|durée|scénario|durata|trama|speelduur|obsada|scenariusz|hrají|scénář"
        "|в ролях|сценарий|страна|主演|编剧|片长|剧情简介|出演|上映時間|출연"
    )

    url: str | None = None
    title: str | None = common_fields.declare_heading(
        "the title of the movie",
        "film|movie",
        "Casablanca|The Third Man|Toy Story 2",
        never=rf"\([^()]*(?:{common_fields.YEAR}|$)|^\S+@\S+$",
    )
    director: list[str] = describe(
        "the people who directed the movie",
        is_list=True,
        captions="directors|directed by|direction|dir|regie|regisseur|dirección"
        "|directora|dirigida por|direção|diretor|réalisateur|réalisation|réalisé par"
        "|regissör|regi|instruktør|ohjaus|yönetmen|σκηνοθεσία|regizor|realização|réžia"
        "|direcció|zuzendaria|un film de|a film by|sutradara|режисер|regia|režie"
        "|reżyseria|rendező|режиссер|режиссёр|导演|導演|監督|감독",
        unlike="cast|stars|starring|actor|actors|writer|writers|producer|photography"
        "|screenplay|music|reparto|guion|guión|elenco|darsteller|hrají|主演|编剧",
        markup="director|video:director",
        examples=f"Alfred Hitchcock|Agnès Varda|{common_fields.PEOPLE}",
        patterns=[common_fields.PERSON],
        never=rf"{common_fields.NOT_A_PERSON}|\d|, \w{{4}}",
    )
    genre: list[str] = describe(
        "the genres of the movie",
        is_list=True,
        captions="genres|category|género|géneros|genero|gênero|genere|gatunek|žánr"
        "|gènere|tür|lajityyppi|είδος|sjanger|gen|műfaj|жанр|жанры|类型|類型|ジャンル"
        "|장르",
        unlike="keywords|tags|country|language|browse|season|programme|ciclo|format",
        markup="genre",
        examples="Drama|Comedy|Action|Adventure|Thriller|Horror|Romance"
        "|Science Fiction|Sci-Fi|Fantasy|Animation|Documentary|Crime|Mystery|Family"
        "|War|Western|Musical|Biography|History|Comedia|Acción|Aventura|Terror|Komödie"
        "|Drame|драма|комедия|Suspense|Sport|Music|Kids|Short|Noir|Ciencia Ficción"
        "|Animación|Documental|Suspenso|Crimen|Misterio|Fantasía|Familiar|Comédia|Ação"
        "|Animação|Documentário|Comédie|Aventure|Policier|Horreur|Documentaire|Krimi"
        "|Abenteuer|Dokumentarfilm|Commedia|Drammatico|Azione|Avventura|Komedie"
        "|Komedia|Dramat|Akcja|Akční|Dobrodružný|Horor|боевик|триллер|ужасы|фантастика"
        "|мелодрама|приключения|детектив|криминал|剧情|喜剧|动作|爱情|科幻|动画|悬疑"
        "|惊悚|恐怖|犯罪|冒险|ドラマ",
        patterns=[
            r"(?i)dram|com[eé]d|kom[eö]d|a[ck][tc]i[oó]n|ad?vent|thrill|horror|roman"
            r"|sci|fant|anim|do[ck]u|[ck]rim|myst|famil"
        ],
        never=common_fields.NOT_A_CATEGORY,
    )
    mpaa_rating: str | None = describe(
        "the age rating of the movie, such as PG-13",
        kind="age_rating",
        captions="mpaa|rated|rating|content rating|certificate|certification|cert|age"
        "|classification|fsk|altersfreigabe|clasificación|calificación|classificação"
        "|bbfc|edad|freigabe|kijkwijzer|åldersgräns|возраст|分级|등급",
        unlike="user|users|average|critic|audience|your|stars|votes|score|runtime"
        "|review",
        markup="contentRating",
        examples="G|PG|PG-13|R|NC-17|Not Rated|Unrated|12A|15|18|FSK 16|TV-MA",
        patterns=[
            r"^(?:G|PG|PG-?13|R|NC-?17|NR|U|12A|TV-\w{1,2}|Not Rated|Unrated)$",
            r"(?i)\b(?:0|6|7|1[2-8]) ?(?:\+|años|anos|ans|jahre|years)|^fsk|^1[2568]$",
        ],
    )
