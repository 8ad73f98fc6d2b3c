"""What a person sees of a page is an input of the network."""

import pytest

from tests.support.books import build_document
from tests.support.networks import prepare_page


def get_flags(body, css=""):
    page = prepare_page(
        build_document(f"<h1>Amber</h1>{body}", f"<style>{css}</style>")
    ).features.page
    index = [token.text for token in page.tokens].index("Text")
    names = "hidden", "struck", "disabled"
    return {name for name in names if page.token_columns[f"is_{name}"][index]}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<p>Text</p>", set()),
        ("<div hidden><p><b>Text</b></p></div>", {"hidden"}),
        ("<p style='color: red; DISPLAY : None'>Text</p>", {"hidden"}),
        ("<p style='visibility:hidden'>Text</p>", {"hidden"}),
        ("<del><b>Text</b></del>", {"struck"}),
        ("<p style='text-decoration-line: line-through'>Text</p>", {"struck"}),
        ("<button disabled><span>Text</span></button>", {"disabled"}),
        ("<a aria-disabled=true>Text</a>", {"disabled"}),
        ("<a aria-disabled=false>Text</a>", set()),
    ],
)
def test_attributes_hide_strike_and_disable(body, expected):
    assert get_flags(body) == expected


@pytest.mark.parametrize(
    ("css", "expected"),
    [
        (".tag{display:none}", {"hidden"}),
        ("a, /* b, */ .box > p.tag { display: none }", {"hidden"}),
        ("@import 'a.css'; #offer{display:none}", {"hidden"}),
        (".tag{text-decoration:red line-through}", {"struck"}),
        (".other .tag{display:none}", set()),
        (".box .tag{display:block} .tag{display:none}", set()),
        (".tag{display:none} .tag{display:block}", set()),
        (".tag{display:none!important} #offer .tag{display:block}", {"hidden"}),
        ("@media (max-width:40em){.box{color:red} .tag{display:none}}", set()),
        ("@media print{.box{color:red}} .tag{display:none}", {"hidden"}),
        (".tag:empty{display:none}", set()),
        ("body{display:none}", set()),
        ("}}.tag{display:none} .box{", {"hidden"}),
    ],
)
def test_the_pages_own_rules_cascade(css, expected):
    assert (
        get_flags("<div id=offer class=box><p class=tag>Text</p></div>", css)
        == expected
    )


def test_an_inline_style_beats_a_rule():
    assert not get_flags(
        "<p class=tag style='display:block'>Text</p>", ".tag{display:none}"
    )
