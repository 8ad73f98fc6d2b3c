import pytest

from scrapy_structor.values.age_rating import find_age_ratings


@pytest.mark.parametrize(
    "text",
    ["G", "PG", "PG-13", "R", "NC-17", "TV-MA", "12A", "15", "16+", "FSK 12", "MA15+"],
)
def test_bare_rating_stays_as_it_is_written(text):
    assert find_age_ratings(text) == [text]


@pytest.mark.parametrize(
    ("text", "rating"),
    [
        ("Rated PG-13 for some violence", "PG-13"),
        ("Rated R for language", "R"),
        ("2019 | R | 2h 11m", "R"),
        ("Drama · 15 · 104 min", "15"),
        ("The Long Field (12A)", "12A"),
        ("Certificate: 18", "18"),
        ("Freigabe: FSK ab 16", "FSK ab 16"),
        ("MPAA: Not Rated", "Not Rated"),
        ("Comédie | Tous publics", "Tous publics"),
        ("Drama · Mayores de 12 años", "Mayores de 12 años"),
    ],
)
def test_rating_is_separated_from_other_text(text, rating):
    assert find_age_ratings(text) == [rating]


@pytest.mark.parametrize(
    "text",
    [
        "A Quiet Harbour",
        "Directed by Ana R. Molina",
        "15 March 2019",
        "Runtime: 118 min",
        "Score: 7.5",
        "12,400 votes",
        "Starts at 18:15",
        "poster.JPG",
        "100 years",
    ],
)
def test_letters_and_numbers_in_other_text_are_no_rating(text):
    assert find_age_ratings(text) == []


def test_age_in_a_synopsis_is_no_rating():
    text = "After 12 years at sea, a cook returns to the village that has forgotten him"
    assert find_age_ratings(text) == []
