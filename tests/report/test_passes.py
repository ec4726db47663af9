"""A section's tree is a value: no pass and no writer changes it."""

import pytest

from conftest import png
from hwlab.model import tree
from hwlab.model.rewriting import changed, same, select
from hwlab.report.composing import compose as composing
from hwlab.report.composing.passes import PASSES

PROSE = """
    ## Cafe\u0301 {#sec-a}

    See {{ ref("scores") }}, {{ ref("thm") }} and $\\eqref{one}$, after {{ cite("knuth") }}.[^a]

    [^a]: A note.

    $$ x = 1 \\label{one} $$

    (a) First.
    (b) Second.

    {% table scores %}Scores.{% endtable %}

    {% theorem label="thm" %}
    True.
    {% endtheorem %}

    ![A picture.](a.png)
"""
CODE = "@step\ndef scores(seed):\n    return pd.DataFrame({'score': [seed % 7 / 10]})"
TOML = """
    number_sections = true
    appendices = ["extra"]
    acknowledgements = "Thanks."
    references = [{key = "knuth", author = "D. Knuth", title = "T", year = 1984}]
"""


@pytest.mark.parametrize("flags", [[], ["--repeat", "2"]])
def test_nothing_changes_a_tree_in_place(report, monkeypatch, flags):
    report.make(PROSE, CODE, TOML).write("a.png", png())
    report.write("extra.md", "## More\n\nText.")
    given, changing = [], set()

    def watched(apply):
        def wrapper(document, context):
            given.extend((value, repr(value), apply.__name__) for value in (document, context.trees))
            result = apply(document, context)
            if repr(result) != repr(document):
                changing.add(apply.__name__)
            return result

        return wrapper

    monkeypatch.setattr(composing, "PASSES", [watched(apply) for apply in PASSES])
    report.build("--engine", "typst", *flags)
    assert [name for value, before, name in given if repr(value) != before] == []
    assert changing >= {"lift_headings", "word_citations", "number_targets", "word_references", "make_printable"}


def test_a_copy_shares_what_is_unchanged():
    word, kept = tree.Text("a"), tree.Paragraph([tree.Text("b")])
    spanning = tree.Cell([tree.Strong([word])], span=2)
    blocks = [tree.Table(tree.Grid([[spanning, spanning]], [], ["left", "left"])), kept]
    copy = changed(blocks, {word: {"text": "c"}})
    assert [[node.text for node in select(nodes, tree.Text)] for nodes in (blocks, copy)] == [["a", "b"], ["c", "b"]]
    assert copy[1] is kept
    assert not same(blocks, copy)
    assert same(copy, changed(blocks, {word: {"text": "c"}}))
