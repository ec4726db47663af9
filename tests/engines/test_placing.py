"""What goes on which page, and where lines break."""

import random
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

from conftest import engines, needs_tex, png, squeezed
from hwlab.steps.store.picture import draw
from hwlab.writers.highlighting import WRAP, highlighted, wrapped
from pages import first_words, needs_poppler, pictures, words

pytestmark = needs_poppler


@pytest.mark.parametrize("engine", ["typst", pytest.param("latex", marks=needs_tex)])
def test_a_float_stays_between_its_place_in_the_text_and_the_next_question(report, engine):
    chance, prose = random.Random(0), []
    for n in range(24):
        before, after = ("Filler.\n\n" * chance.randint(1, 12) for _ in range(2))
        opening = f"(a) Ask{n}x" if n % 3 == 2 else f"{'#' * (1 + n % 3)} {n + 1} Ask{n}x"
        figure = f'{{% figure "{chance.choice("ab")}.png" label="f{n}" %}}Shown{n}x{{% endfigure %}}'
        prose += [opening, f"{before}Before{n}x", figure, f"After{n}x", after]
    report.make("\n\n".join([*prose, "# 99 Ask24x"]), toml="floats = true")
    report.write("a.png", png(200, 150))
    report.write("b.png", png(200, 330))
    assert report.build("--engine", engine).err == ""
    at = {box.text: box for box in words(report.out / "report.pdf")}
    assert [n for n in range(24) if not at[f"Before{n}x"] < at[f"Shown{n}x"] < at[f"Ask{n + 1}x"]] == []
    moved = [n for n in range(24) if at[f"After{n}x"] < at[f"Shown{n}x"]]
    assert moved and all(at[f"Before{n}x"].page < at[f"Shown{n}x"].page for n in moved)


@needs_tex
def test_in_latex_a_tall_figure_under_a_float_stays_on_the_paper(report):
    figure = '{% figure "a.png" %}Shown.{% endfigure %}\n\n'
    report.make("Filler.\n\n" * 20 + f"{figure}Between.\n\n{figure}", toml="floats = true")
    report.write("a.png", png(200, 500))
    assert report.build("--engine", "latex").err == ""
    assert [box.bottom < 724 for box in words(report.out / "report.pdf") if box.text == "Shown."] == [True, True]


@engines
def test_a_plot_shrinks_to_the_room_that_is_left(report, engine, tmp_path):
    filler = "Filler.\n\n" * 14
    figure = '{% figure "plot.png" %}Captioned, with $x$.{% endfigure %}'
    report.make(
        f"{filler}Above it.^[Footnote]\n\n{figure}\n\n\\newpage\n\n{figure}\n\nAfter", sections='["demo", "more"]'
    )
    report.write("more.qmd", "![](plot.png)\n\nLast")
    report.write("plot.png", png(560, 400))
    report.build("--engine", engine)
    shrunk, whole, bare = pictures(report.out / "report.pdf", tmp_path)
    at = first_words(report.out / "report.pdf")
    assert (shrunk.page, whole.page, bare.page) == (1, 2, 2)
    assert whole.bottom - whole.top == pytest.approx(300, abs=2)
    for box in (shrunk, bare):
        assert 200 < box.bottom - box.top < 298
        assert (box.right - box.left) / (box.bottom - box.top) == pytest.approx(1.4, abs=0.02)
    assert at["Above"].bottom < shrunk.top
    footnote = next(box for text, box in at.items() if text.endswith("Footnote"))
    assert shrunk.bottom < at["Captioned,"].top < at["Captioned,"].bottom < footnote.top
    assert at["After"].bottom < bare.top < bare.bottom < 724 and report.text().count("Captioned") == 2


@engines
def test_parts_ranges_lists_and_long_lines(report, engine):
    tables = "".join(f'{{% table [[1]] label="t{n}" %}}Cap.{{% endtable %}}\n' for n in range(3))
    ranges = " ".join(f'{"i" * (n % 7)} {{{{ ref("t0", "t1", "t2") }}}} or 15–17' for n in range(90))
    code = f"```python\nif x:\n    total = {' + '.join(f'term{n}x' for n in range(14))}\n```"
    report.make(f"{ranges}\n\n{tables}\n1. Outer\n\n   7. Seventh\n   8. Eighth\n\n{code}")
    parts = '[[parts]]\nname = "one"\nsections = ["demo"]\n[[parts]]\nname = "two"\nsections = ["more"]'
    report.edit("report.toml", 'sections = ["demo"]', parts)
    report.write("more.md", "Later")
    report.build("--engine", engine)
    every, at = words(report.out / "report.pdf"), first_words(report.out / "report.pdf")
    assert [box.text for box in every if "–" in box.text] == ["1–3", "15–17"] * 90
    assert [round(at[a].top - at[b].top) for a, b in (("7.", "Seventh"), ("8.", "Eighth"))] == [0, 0]
    assert at["Later"].page == at["total"].page + 1 and at["Later"].top < 150
    last_line = [box for box in every if box.page == at["term13x"].page and box.left < at["term13x"].left]
    mark = min((box for box in last_line if abs(box.bottom - at["term13x"].bottom) < 4), key=lambda box: box.left)
    assert at["total"].bottom < at["term13x"].bottom and mark.left > at["total"].left
    assert re.search("[↪→]", squeezed(report.text()))


@given(st.text(' ab("河\n', max_size=200), st.integers(20, 40))
def test_wrapping_code_only_adds_breaks(code, columns):
    pieces = wrapped(highlighted(code, "python"), columns)
    assert "".join(text for kind, text in pieces if kind != WRAP) == code
    lines = "".join(text for _, text in pieces).split("\n")
    assert all(len(line.rstrip()) + line.count("河") <= columns for line in lines)


def test_a_crowded_layer_of_a_vector_figure_becomes_pixels():
    figure = Figure((2, 1))
    crowded, sparse = figure.subplots(1, 2)
    crowded.scatter(*np.random.default_rng(0).random((2, 30_000)), s=1)
    crowded.plot([0, 1], color="#123456")
    sparse.scatter(range(50), range(50), color="#654321")
    svg = draw(figure, vectors=True).svg
    assert svg.count(b"<image") == 1 and b"#123456" in svg and b"#654321" in svg and len(svg) < 200_000
