"""The facts of one thing: its vertical's fields, and others that resemble them."""

from collections.abc import Callable

from stdnum import ean, isbn

from .formats import Fact, Writer, substitute
from .values import Row

type Record = dict[str, Fact]


def make_record(writer: Writer, rows: list[Row]) -> Record:
    style = writer.style
    record = {k: Fact(list(v)) for k, v in writer.rng.choice(rows or [{}]).items()}
    for key, patterns in style.spec["extras"].items():
        if style.chance(f"extra/{key}", style.pick("detail", (0.15, 0.5, 0.7, 0.8))):
            record[key] = Fact([writer.fill(style.pick(key, patterns.split("|")))])
    for key, fact in _MAKERS[style.vertical](writer).items():
        record[key] = Fact([fact]) if isinstance(fact, str) else fact
    for key in ("genre", "cuisine"):
        if key in record and not style.english:
            record[key] = Fact(
                writer.rng.sample(style.words(f"{key}s"), writer.rng.randint(1, 3))
            )
    for key in ("author", "director"):
        if key in record and style.chance(
            "local people", 0.1 if style.english else 0.7
        ):
            count = writer.rng.choice((1, 1, 1, 2, 3))
            record[key] = Fact(list({writer.fill("{person}"): 0 for _ in range(count)}))
    if "publisher" in record and style.chance("local firms", 0.3):
        record["publisher"] = Fact([writer.fill_any("publishers")])
    if style.owner_field:
        record[style.owner_field] = Fact([style.site])
    if style.vertical == "restaurant":
        lines = record["address"].values
        if style.locale != "en":
            lines = writer.fill_site_pattern("postal").split("/")
        if style.chance("address country", 0.3):
            lines = [*lines, style.words("countries")[0]]
        gap = style.pick("address gap", (", ", " "))
        record["address"] = Fact([gap.join(lines)], lines=tuple(lines))
    return record


def make_image_path(writer: Writer) -> str:
    """Alike for the main image and for all others, so the path gives nothing away."""
    paths = ("/images/######.jpg", "/media/catalog/#/#/^^####.jpg", "/i/^^##^^#.webp")
    return writer.fill(
        writer.style.pick("images", (*paths, "/files/^###.png?v=#####&w=800"))
    )


_Made = dict[str, Fact | str]


def _make_offer(writer: Writer, dollars: float) -> _Made:
    made: _Made = {"price": (price := writer.money(dollars))}
    if writer.rng.random() < 0.4:
        made["regular_price"] = was = writer.money(
            dollars * writer.rng.uniform(1.1, 1.8) + 2
        )
        if writer.style.chance("saving", 0.5):
            saved = float(was.typed) - float(price.typed)
            percent = f"{saved / float(was.typed):.0%}"
            amount = writer.amount(saved, "." in price.typed).values[0]
            forms = (percent, amount, f"{amount} ({percent})")
            made["saving"] = writer.style.pick("saving form", forms)
    if writer.style.chance("instalment", 0.25):
        made["instalment"] = writer.money(dollars / 4)
    return made


def _make_auto(writer: Writer) -> _Made:
    dollars = writer.rng.uniform(11_000, 80_000)
    made: _Made = {
        "price": writer.money(dollars),
        "fuel_economy": writer.fill_site_pattern("economy"),
    }
    if writer.style.chance("invoice", 0.6):
        made["invoice"] = writer.money(dollars * 0.92)
    if writer.style.chance("instalment", 0.3):
        made["instalment"] = writer.money(dollars / 60)
    return made


def _make_book(writer: Writer) -> _Made:
    number = writer.fill("978{0-1}########")
    number += ean.calc_check_digit(number)
    shown = writer.style.pick("isbn", (number, number, f"978-{number[3:]}", ""))
    made: _Made = {
        "isbn_13": Fact([shown or isbn.format(number)], number),
        "publication_date": writer.date(writer.style.pick("precision", (1, 2, 3, 3))),
    }
    if writer.style.chance("isbn_10", 0.6):
        made["isbn_10"] = isbn.to_isbn10(number)
    return made


def _make_job(writer: Writer) -> _Made:
    made: _Made = {"date_posted": writer.date()}
    if writer.style.locale == "en" and writer.style.chance("days ago", 0.4):
        unit = writer.rng.choice(("days", "days", "weeks", "hours"))
        # Where the markup has the very day, that is the better answer.
        day = writer.date().typed * (
            writer.style.markup == "json-ld" and writer.style.is_marked("date_posted")
        )
        made["date_posted"] = Fact([f"{writer.rng.randint(2, 9)} {unit} ago"], day)
    if not (writer.style.old and writer.style.locale == "en"):
        place = writer.fill_site_pattern("places")
        made["location"] = Fact(
            [place], lines=tuple(place.split(", ")) * (", " in place)
        )
        made["company"] = writer.fill_any(
            writer.style.pick("company form", ("firm", "firm", "startup"))
        )
    return made


def _make_player(writer: Writer) -> _Made:
    inches, pounds = writer.rng.randint(70, 87), writer.rng.randint(165, 300)
    cm = round(inches * 2.54)
    parts: dict[str, object] = {"f": inches // 12, "i": inches % 12, "c": cm}
    parts |= {"m": f"{cm // 100},{cm % 100:02}", "p": pounds, "k": int(pounds / 2.2)}
    return {
        k: substitute(writer.style.word(f"{k}s"), parts) for k in ("height", "weight")
    }


def _make_product(writer: Writer) -> _Made:
    number = writer.fill("{30-87}##########")
    number += ean.calc_check_digit(number)
    stock = writer.rng.choices(("InStock", "OutOfStock", "PreOrder"), (12, 6, 1))[0]
    path = make_image_path(writer)
    host = writer.style.pick(
        "cdn", ("", "", writer.style.origin, "https://cdn.example.net")
    )
    return _make_offer(writer, 4 * 400 ** writer.rng.random()) | {
        "name": writer.fill_any("product"),
        "brand": writer.fill_any("brands"),
        "sku": writer.fill_site_pattern("code"),
        "gtin": Fact([number], number),
        "availability": Fact([writer.fill_site_pattern(stock)], stock),
        "image_url": Fact([host + path], (host or writer.style.origin) + path),
    }


def _make_recipe(writer: Writer) -> _Made:
    prep, cook = 5 * writer.rng.randint(1, 8), 5 * writer.rng.randint(1, 20)
    count = str(writer.rng.choice((2, 3, 4, 4, 4, 6, 8, 10, 12)))
    portions = writer.style.pick("portions", ("%", writer.style.word("portions")))
    lines = []
    for food in writer.rng.sample(
        writer.style.words("foods"), writer.rng.randint(4, 10)
    ):
        amount = writer.fill_any("amounts") if writer.rng.random() < 0.85 else ""
        note = writer.fill_any("notes") if writer.rng.random() < 0.25 else ""
        form = "{1} {0}" if writer.style.locale in ("ru", "zh", "ja") else "{0} {1}"
        lines.append(form.format(amount, food).strip() + note)
    made: _Made = {
        "title": writer.fill_any("dish"),
        "author": writer.fill("{person}"),
        "total_time": writer.duration(prep + cook),
        "servings": Fact([portions.replace("%", count)], count),
        "ingredients": Fact(lines),
    }
    if writer.style.chance("prep", 0.7):
        made |= {"prep_time": writer.duration(prep), "cook_time": writer.duration(cook)}
    return made


def _make_event(writer: Writer) -> _Made:
    day, lines = writer.date(), writer.fill_site_pattern("postal").split("/")
    if writer.style.chance("time", 0.6):
        time = writer.fill("{10-21}:") + writer.rng.choice(("00", "30"))
        gap = writer.style.pick("time gap", (", ", " ", " · "))
        day = Fact([day.values[0] + gap + time], f"{day.typed}T{time}")
    made: _Made = {
        "name": writer.fill_any("events"),
        "start_date": day,
        "venue": writer.fill_any("venues"),
        "address": Fact([", ".join(lines)], lines=tuple(lines)),
    }
    if writer.rng.random() < 0.15:
        return made | {"price": Fact([writer.fill_any("free")], "0")}
    return made | {"price": writer.money(writer.rng.uniform(5, 120))}


def _make_property(writer: Writer) -> _Made:
    style, lines = writer.style, writer.fill_site_pattern("postal").split("/")
    dollars = writer.rng.uniform(600, 4000) * style.pick("tenure", (1, 250, 250))
    in_feet = style.english and style.chance("feet", 0.7)
    unit = style.pick("area unit", ("sq ft", "sqft") if in_feet else ("m²", "m²", "m2"))
    size = writer.rng.randint(28, 260) * (11 if in_feet else 1)
    made: _Made = {
        "title": f"{writer.fill_any('homes')}, {writer.fill_any('cities')}",
        "price": writer.amount(round(dollars * int(style.word("rate")), -1), False),
        "address": Fact([", ".join(lines)], lines=tuple(lines)),
        "floor_area": f"{size:,} {unit}",
    }
    for key in ("bedrooms", "bathrooms"):
        count = str(writer.rng.randint(1, 5))
        suffix = f" {style.word(key).lower()}" * style.chance("room unit", 0.55)
        made[key] = Fact([count + suffix], count)
    if style.chance("plot", 0.4):
        made["plot"] = f"{int(size * writer.rng.uniform(0.3, 6))} {unit}"
    if style.chance("deposit", 0.5):
        made["deposit"] = writer.money(writer.rng.uniform(100, 5000))
    return made


def _make_article(writer: Writer) -> _Made:
    authors = {
        writer.fill("{person}"): 0 for _ in range(writer.rng.choice((1, 1, 2, 3)))
    }
    return {
        "headline": writer.fill_any("headlines"),
        "author": Fact(list(authors)),
        "date_published": writer.date(),
    }


_MAKERS: dict[str, Callable[[Writer], _Made]] = {
    "article": _make_article,
    "auto": _make_auto,
    "book": _make_book,
    "camera": lambda writer: _make_offer(writer, writer.rng.uniform(50, 1500)),
    "event": _make_event,
    "job": _make_job,
    "property": _make_property,
    "movie": lambda writer: {
        "mpaa_rating": writer.fill_any("ratings" if writer.style.old else "ages")
    },
    "nbaplayer": _make_player,
    "restaurant": lambda writer: {"phone": writer.fill_site_pattern("phones")},
    "university": lambda writer: {
        "phone": writer.fill_site_pattern("phones"),
        "type": writer.fill_any("types"),
    },
    "product": _make_product,
    "recipe": _make_recipe,
}
