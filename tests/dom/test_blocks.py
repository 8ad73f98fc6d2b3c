import json

from scrapy_structor.dom.blocks import fit_source, join_lines, list_lines
from scrapy_structor.dom.spans import find_spans, read_spans
from scrapy_structor.dom.tree import Tree

PAGE = """<nav><a>Home</a></nav><div class="story">
<p>The river <a>rose</a> overnight.</p>
<div class="share"><p>Share this</p></div>
<h2>Repairs</h2><p>Work starts in May.<br>It ends in June.</p>
<aside><p>Related: the old bridge</p></aside></div><footer>Imprint</footer>"""
BODY = "The river rose overnight.\nRepairs\nWork starts in May.\nIt ends in June."


def fit_body(tree):
    lines = [line for line in list_lines(tree) if join_lines(tree, [line]) in BODY]
    return fit_source(tree, lines)


def test_fitted_source_reads_the_lines_without_the_boxes_between_them():
    tree = Tree(PAGE)
    container, source = fit_body(tree)
    assert (container.classes, source) == (("story",), "blocks:aside. div.share")
    assert read_spans(tree, container, source)[0].texts == [BODY]


def test_repeated_paragraph_is_read_once_and_a_repeated_cell_each_time():
    paragraph = "A kettle of brushed steel that boils a litre in three minutes."
    tree = Tree(f"<p>{paragraph}</p><p>yes</p><p>yes</p><p>{paragraph}</p>")
    assert join_lines(tree, list_lines(tree)) == f"{paragraph}\nyes\nyes"


def test_json_ld_description_is_whole_with_a_line_for_each_block():
    sentence = "We hire. " * 400
    html = f"<p>{sentence}</p><ul><li>P<b>y</b>thon</li><li>SQL &amp; R</li></ul>"
    script = json.dumps({"@type": "JobPosting", "description": html})
    tree = Tree(f'<script type="application/ld+json">{script}</script>')
    [span] = find_spans(tree)
    assert span.text == f"{sentence.strip()}\nPython\nSQL & R"
