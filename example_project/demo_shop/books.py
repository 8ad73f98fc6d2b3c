"""The catalog: the ground truth of each book, which a crawl should extract."""

import random
import re
import unicodedata
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from demo_shop import words

DEFAULT_BOOK_COUNT = 40
CATEGORIES = tuple(words.TITLES)
FIELDS = ("title", "author", "isbn_13", "publisher", "publication_date")


@dataclass(frozen=True)
class Review:
    name: str
    posted: str
    stars: int
    text: str


@dataclass(frozen=True)
class Book:
    """A book. The attributes in `FIELDS` are typed as a crawl's items are."""

    path: str
    title: str
    author: list[str]
    isbn_13: str | None
    publisher: str | None
    publication_date: str | None
    # Distractors: shown on the page, but in no field of the item.
    category: str
    isbn_10: str | None
    translator: str | None
    binding: str
    page_count: int
    price: Decimal
    list_price: Decimal | None
    description: str
    reviews: list[Review]

    def get_expected_item(self) -> dict[str, object]:
        """Return the item that this book's page should give, without its URL."""
        return {name: getattr(self, name) for name in FIELDS}


def build_catalog(book_count: int = DEFAULT_BOOK_COUNT) -> dict[str, Book]:
    """Return a shop's books by URL path. A larger shop extends a smaller one."""
    return {book.path: book for book in map(_generate_book, range(book_count))}


def slugify(text: str) -> str:
    """Return `text` as a part of a URL."""
    ascii_text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", ascii_text.lower().replace("'", "")))


def _generate_book(index: int) -> Book:
    rng = random.Random(index)
    rank, category_index = divmod(index, len(CATEGORIES))
    category = CATEGORIES[category_index]
    title = _generate_title(category, rank, rng)
    # Missing and optional values recur at fixed intervals, so a small shop has all.
    author_count = 3 if index % 13 == 9 else 2 if index % 5 == 2 else 1
    has_isbn = index % 9 != 4
    *authors, translator = _generate_names(author_count + 1, rng)
    # The multiplier shares no factor with 10**8, so no two books share an ISBN.
    serial = f"1{(73_190_417 + index * 48_271_903) % 10**8:08}"
    price = Decimal(rng.randrange(7, 35)) + Decimal("0.99")
    return Book(
        path=f"/book/{1001 + index}-{slugify(title)}",
        title=title,
        author=authors,
        isbn_13=_build_isbn_13(serial) if has_isbn else None,
        publisher=rng.choice(words.PUBLISHERS) if index % 7 != 5 else None,
        publication_date=_generate_publication_date(index, rng)
        if index % 11 != 7
        else None,
        category=category,
        isbn_10=_build_isbn_10(serial) if has_isbn and index % 3 != 2 else None,
        translator=translator if index % 7 == 3 else None,
        binding=rng.choice(("Paperback", "Paperback", "Hardback")),
        page_count=rng.randrange(128, 640, 8),
        price=price,
        list_price=price + rng.randrange(2, 8) if index % 3 == 1 else None,
        description=_generate_description(rng),
        reviews=_generate_reviews(rng),
    )


def _generate_title(category: str, rank: int, rng: random.Random) -> str:
    if rank < len(words.TITLES[category]):
        return words.TITLES[category][rank]
    return rng.choice(words.TITLE_TEMPLATES).format(
        adjective=rng.choice(words.ADJECTIVES),
        noun=rng.choice(words.NOUNS),
        place=rng.choice(words.PLACES),
    )


def _generate_names(count: int, rng: random.Random) -> list[str]:
    given = rng.sample(words.GIVEN_NAMES, count)
    family = rng.sample(words.FAMILY_NAMES, count)
    return [" ".join(name) for name in zip(given, family, strict=True)]


def _build_isbn_13(serial: str) -> str:
    digits = f"978{serial}"
    total = sum(int(digit) * (3 if i % 2 else 1) for i, digit in enumerate(digits))
    return f"{digits}{-total % 10}"


def _build_isbn_10(serial: str) -> str:
    total = sum(int(digit) * i for i, digit in enumerate(serial, start=1))
    return serial + "0123456789X"[total % 11]


def _generate_publication_date(index: int, rng: random.Random) -> str:
    """Return an ISO date, sometimes with month or year precision."""
    day = (date(1996, 1, 1) + timedelta(rng.randrange(27 * 365))).isoformat()
    return day[:4] if index % 17 == 11 else day[:7] if index % 10 == 6 else day


def _generate_description(rng: random.Random) -> str:
    opening = rng.choice(words.DESCRIPTION_OPENINGS).format(
        place=rng.choice(words.PLACES)
    )
    return f"{opening} {rng.choice(words.DESCRIPTION_MIDDLES)}"


def _generate_reviews(rng: random.Random) -> list[Review]:
    count = rng.randrange(4)
    texts = rng.sample(words.REVIEWS, count)
    return [
        Review(
            name=name,
            posted=(date(2023, 1, 1) + timedelta(rng.randrange(700))).isoformat(),
            stars=rng.randint(2, 5),
            text=text,
        )
        for name, text in zip(_generate_names(count, rng), texts, strict=True)
    ]
