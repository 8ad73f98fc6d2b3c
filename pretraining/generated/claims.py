"""What a site's markup says of a record, which is often not what the page shows."""

from decimal import Decimal

from .formats import Fact, Writer
from .records import Record

_LISTS = ("author", "director", "genre", "cuisine")
_SHARE_WRONG = {
    "availability": 0.4,
    "price": 0.35,
    "brand": 0.2,
    "publication_date": 0.4,
    "location": 0.6,
    "address": 0.6,
}


def make_claims(writer: Writer, record: Record, shown: Record) -> Record:
    """Only a value that the page shows can be wrong: nothing would tell otherwise."""
    claims = dict(record)
    for key in writer.style.fields:
        share = _SHARE_WRONG.get(key, 0.25 if key in _LISTS else 0.12)
        if (
            writer.style.vertical == "recipe"
        ):  # one plug-in writes both the card and its markup
            share /= 3
        is_relative = key in shown and shown[key].values[0].endswith(" ago")
        if (
            key in shown
            and not is_relative
            and writer.style.chance(f"stale/{key}", share)
        ):
            claims[key] = _make_stale_fact(writer, key, record)
    return claims


def _make_stale_fact(writer: Writer, key: str, record: Record) -> Fact:
    fact = record[key]
    first = fact.values[0]
    match key:
        case "price" if "regular_price" in record:
            return record["regular_price"]
        case "price":
            factor = Decimal(writer.rng.choice(("0.83", "0.9", "1.1", "1.25")))
            return Fact(fact.values, f"{Decimal(fact.typed) * factor:.2f}")
        case "availability":
            other = "OutOfStock" if writer.rng.random() < 0.5 else "InStock"
            return Fact(fact.values, other if fact.typed == "InStock" else "InStock")
        case "publication_date" | "date_posted" if fact.typed:
            finer = (fact.typed + writer.fill("-0{1-9}-1#")[len(fact.typed) - 4 :])[:10]
            return Fact(fact.values, finer) if finer != fact.typed else writer.date()
        case "servings" | "total_time":
            return Fact(
                fact.values, str(int(fact.typed) + writer.rng.choice((-1, 2, 5)))
            )
        case "brand":
            return Fact([writer.style.site])
        case "sku":
            return Fact([writer.fill("{1-9}######")])
        case "ingredients":
            return Fact([value.split(" ", 2)[-1] for value in fact.values])
        case "author" if len(fact.values) == 1:
            return Fact([first, writer.fill("{person}")])
        case _ if key in _LISTS:
            return Fact([first])
        case "location" | "address":
            lines = (fact.lines or (first,))[: writer.rng.choice((1, 1, 2))]
            return Fact([", ".join(lines)], lines=lines)
        case _ if key == writer.style.name_field:
            shortened = " ".join(first.split()[1:]) or first
            longer = f"{first} - {writer.style.site}"
            return Fact([writer.style.pick("stale name", (shortened, longer))])
    return fact
