"""In generated prose, every word reaches the page, or the build names a line."""

import os
import re

import pytest

from conftest import engines, png, squeezed
from hwlab.errors import BuildError
from hwlab.model import tree
from random_prose import BIBLIOGRAPHY, WORD, RandomProse

SEEDS = range(int(os.environ.get("HWLAB_PROSE_SEEDS", "25")))
EXCUSES = {
    "nothing refers to the footnote": r"(.*(?:\n(?!\[\^).+|\n+(?:    |\t).*)*)",
    "defines a link that nothing uses": r".*?(\[.*\]:.*)",
    "only a language is read": r".*?[`~]{3}(.*)",
    "stands in code, so only its words are shown": r".*?(\{%-?\s+\w+ .*?%\})",
}


def made(report, prose):
    report.make(toml='bibliography = "works.bib"')
    for name, content in {"demo.md": prose.encode(), "dot.png": png(8, 8), "works.bib": BIBLIOGRAPHY}.items():
        report.write(name, content)
    return report


def lost(prose, output):
    return sorted(set(WORD.findall(prose)) - set(WORD.findall(output)))


def lost_by_writers(prose, composed):
    """An attribute or an address does not count as shown, but for the label that speaks for a formula's drawing."""
    html = re.sub(r'<[^>]*?(?:aria-label="([^"]*)"[^>]*)?>', r" \1 ", composed.html.decode().partition("<body")[2])
    outputs = {
        "html": html,
        "latex": composed.latex.text.replace(r"\allowbreak{}", ""),
        "typst": re.sub(r'[ "]', "", composed.typst.text),
    }
    return {name: words for name, text in outputs.items() if (words := lost(prose, text.replace("\u200b", "")))}


def excused(prose, notes):
    """A note excuses only the words that it speaks of: those of the footnote, the tag or the link in its line."""
    lines, words = prose.split("\n"), set()
    for number, message in re.findall(r"demo\.md:(\d+): (.*)", notes):
        rest = "\n".join(lines[int(number) - 1 :])
        for said, extent in EXCUSES.items():
            if said in message and (found := re.match(extent, rest)):
                words |= set(WORD.findall(found[1]))
    return words


def test_a_note_excuses_no_other_word():
    prose = "w1x\n\n[^a]: w2x\n\n    w3x\n\nw4x"
    assert excused(prose, "demo.md:3: nothing refers to the footnote [^a], so it is not printed") == {"w2x", "w3x"}


@pytest.mark.parametrize("seed", SEEDS)
def test_sound_prose_reaches_every_writer_without_a_remark(report, seed):
    prose = RandomProse(seed).section(3)
    composed = made(report, prose).compose()
    assert (lost_by_writers(prose, composed), composed.notes) == ({}, ""), prose


@pytest.mark.parametrize("seed", SEEDS)
def test_damaged_prose_reaches_every_writer_or_a_line_is_named(report, seed):
    author = RandomProse(seed)
    prose = author.damaged(author.section(2))
    try:
        composed = made(report, prose).compose()
    except BuildError as error:
        places = [re.match(r".*demo\.md:(\d+): ", line) for line in str(error).split("\n")]
        assert places[0] and all(int(place[1]) <= prose.count("\n") + 1 for place in places if place), (error, prose)
    else:
        missing = {word for words in lost_by_writers(prose, composed).values() for word in words}
        missing -= {word for listing in composed.find(tree.Listing) for word in WORD.findall(listing.language)}
        assert missing - excused(prose, composed.notes) == set(), (composed.notes, prose)


@engines
def test_a_large_sample_reaches_the_pdf(report, engine):
    prose = RandomProse(0).section(40)
    made(report, prose).build("--engine", engine)
    assert len(WORD.findall(prose)) > 400
    assert lost(prose, squeezed(report.text())) == []
