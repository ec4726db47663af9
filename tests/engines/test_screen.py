"""report.html in a real browser: on a phone, on a wide screen and on paper."""

import base64
import re
import shutil
from itertools import pairwise

import pytest

from browser import set_screen
from conftest import ROOT, Report, squeezed
from hwlab import cli
from pages import needs_poppler, words

SUM = " + ".join(f"a_{{{index}}} x^{{{index}}}" for index in range(14))
WORD = "Donaudampfschifffahrtsgesellschaftskapitänswitwenrentenantragsformular"
ADDRESS = "https://example.org/" + "averyveryverylongpiece" * 5
CODE = "result = some_function(first_argument, second_argument, third_argument, fourth_argument, fifth_argument)"

STEPS = """
from hwlab import plots

@step
def wide():
    return pd.DataFrame({f"measurement_{column}": [1234.5, 6.25] for column in range(9)})

@step
def full():
    return pd.DataFrame(np.arange(1, 641).reshape(40, 16) / 10_000 + 0.03)

@step
def curve():
    figure, axes = plots.subplots(width=0.3)
    axes.plot([0, 1, 4])
    return figure
"""

PROSE = rf"""
## Formulas

Inline ${SUM}$, one that cannot break, ($\frac{{{SUM}}}{{2}}$), and displays:[^note]

$$ {SUM} \label{{long}} $$

$$ \frac{{1}}{{2n}} \lVert y - Xw \rVert_2^2 + \lambda \lVert w \rVert_1
   + \mu \lVert w \rVert_2^2 + \nu \lVert D w \rVert_1 + c \label{{fair}} $$

\begin{{align}}
f(x) &= {SUM} \label{{first}} \\
     &= 0 \tag{{a rather long tag}}
\end{{align}}

[^note]: See <{ADDRESS}> and $$ {SUM} $$

## Tables

{{% table wide %}}Many columns, from `{WORD}`.{{% endtable %}}

{{% table full formats=".4f" %}}As wide as the page, and longer.{{% endtable %}}

| Name | Formula | Address |
| --- | --- | --- |
| {WORD} | $\frac{{{SUM}}}{{2}}$ | <{ADDRESS}> |

## Code

Call `{CODE.replace(" ", "")}`.

```python
{CODE}
```

## Addresses

<{ADDRESS}>, bare {ADDRESS}, and a work {{{{ cite("work") }}}}.

## Figures

{{% figure curve, curve, curve label="three" subcaptions=["One", "{WORD}", "Three"] %}}Sub-figures.{{% endfigure %}}

{{% figure curve, curve label="two" %}}Side by side.{{% endfigure %}}

## Algorithms

{{% algorithm "{WORD}" %}}
for $t = 1, \dots, T$ do
    for $j = 1, \dots, d$ do
        while true do
            if so then
                $u \gets {SUM}$
                $v \gets \frac{{{SUM}}}{{2}}$, `{WORD}`
{{% endalgorithm %}}

## Nesting

(a) A part.

    {{% theorem "{WORD}" %}}
    > - It holds that $$ {SUM} \label{{nested}} $$
    {{% endtheorem %}}

## {WORD} $\frac{{{SUM}}}{{2}}$

The end.
"""

CONFIG = f"""
title = "{WORD}"
abstract = "{ADDRESS}"
sections = ["demo"]
author = [{{ name = "A", affiliation = "{WORD}", email = "{WORD}@example.org" }}]
references = [{{ key = "work", title = "Work", url = "{ADDRESS}" }}]
"""

# What lies beyond an edge of the screen, unless it can be scrolled to in a box of its own.
OFF_THE_EDGE = """
const width = document.documentElement.clientWidth, found = [];
const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
const scrolls = (box) =>
  box !== document.body && (getComputedStyle(box).overflowX === "auto" || scrolls(box.parentElement));
while (walker.nextNode()) {
  const node = walker.currentNode, range = document.createRange();
  range.selectNode(node);
  const { left, right } = (node instanceof Element ? node : range).getBoundingClientRect();
  if (node.parentElement.closest("svg") || right === left) continue;
  const beyond = left < -1 || (right > width + 1 && !scrolls(node.parentElement));
  if (beyond) found.push((node.outerHTML ?? node.data).slice(0, 90));
}
return [document.documentElement.scrollWidth - width, found];
"""


@pytest.fixture(scope="module")
def page(tmp_path_factory, _chromium):
    report = Report(tmp_path_factory.mktemp("screen"), None).make(PROSE, STEPS)
    report.write("report.toml", CONFIG)
    assert cli.main(["build", str(report.root), "--engine", "typst"]) == 0
    return (report.out / "report.html").as_uri()


def boxes(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.getBoundingClientRect().toJSON())"
    return browser.execute_script(script, selector)


@pytest.mark.parametrize("width", [320, 390, 700, 1100, 1600])
def test_nothing_runs_off_the_edge(browser, page, width):
    set_screen(browser, width)
    browser.get(page)
    assert browser.execute_script(OFF_THE_EDGE) == [0, []]


def test_on_a_phone_pictures_stack_and_numbers_stand_clear_of_their_formulas(browser, page):
    set_screen(browser, 360)
    browser.get(page)
    pictures = boxes(browser, "figure img")
    assert len(pictures) == 5
    assert all(above["bottom"] <= below["top"] for above, below in pairwise(pictures))
    formulas = boxes(browser, ".tag + .formula")
    tags = boxes(browser, ".tag:has(+ .formula)")
    assert len(tags) == 4
    assert all(formula["right"] <= tag["left"] for formula, tag in zip(formulas, tags, strict=True))
    assert boxes(browser, ".formula .math")[1]["width"] <= formulas[1]["width"], "a little too long, so it shrinks"
    assert boxes(browser, ".formula .math")[0]["width"] > formulas[0]["width"], "far too long, so it scrolls"
    assert boxes(browser, "nav")[0]["top"] > boxes(browser, "header")[0]["bottom"]


@pytest.mark.parametrize("width", [1100, 1600])
def test_on_a_wide_screen_the_contents_stay_at_the_side(browser, page, width):
    set_screen(browser, width, 240)
    browser.get(page)
    (before,) = boxes(browser, "nav")
    browser.find_element("link text", "Algorithms").click()
    assert browser.execute_script("return scrollY") > 1000
    assert boxes(browser, "nav") == [before]
    assert before["left"] >= 0 and before["right"] <= boxes(browser, "main")[0]["left"]
    assert before["top"] >= 0 and before["bottom"] <= 240


def test_a_report_with_the_released_templates_fits_a_phone(browser, report):
    shutil.copytree(ROOT / "tests" / "released" / "1.0" / "report", report.root)
    report.build("--engine", "typst")
    set_screen(browser, 360)
    browser.get((report.out / "report.html").as_uri())
    assert browser.execute_script(OFF_THE_EDGE) == [0, []]


@needs_poppler
def test_the_page_prints_whole(browser, page, tmp_path):
    browser.get(page)
    texts = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"
    cells, (code,) = (browser.execute_script(texts, selector) for selector in ("td:not(.wrap)", "pre"))
    # A formula has no text, so a word stands in its right edge.
    browser.execute_script("""
        for (const formula of document.querySelectorAll("main svg.math")) {
          const { x, width } = formula.viewBox.baseVal;
          formula.innerHTML += `<text x="${x + width}" font-size="500" text-anchor="end">edge</text>`;
        }""")
    printed = browser.execute_cdp_cmd("Page.printToPDF", {"preferCSSPageSize": True})
    (tmp_path / "printed.pdf").write_bytes(base64.b64decode(printed["data"]))
    shown = words(tmp_path / "printed.pdf")
    assert len(cells) > 640 and set(cells) <= {box.text for box in shown}
    text = "".join(box.text for box in shown)
    assert code == CODE and "↪" in text and squeezed(CODE) in text.replace("↪", "")
    assert len(re.findall("edge", text)) == len(boxes(browser, "main svg.math"))
    assert [box for box in shown if not 78 < box.left < box.right < 535] == []


def test_a_link_to_a_subfigure_lands_above_its_picture(browser, page):
    set_screen(browser, 900, 200)
    browser.get(f"{page}#figure-1b")
    assert 0 <= round(boxes(browser, ".subfigure img")[1]["top"]) < 40


def test_a_drafts_banner_does_not_hide_what_a_link_leads_to(browser, report):
    report.make("".join(f"## Part {count}\n\n" + "Words.\n\n" * 40 for count in range(3)), toml='engine = "typst"')
    report.build("--quick")
    set_screen(browser, 1100)
    browser.get((report.out / "draft" / "report.html").as_uri())
    clearance = """
    const heading = [...document.querySelectorAll("main > [id]")].find((one) => one.textContent === "Part 1");
    location.hash = heading.id;
    return heading.getBoundingClientRect().top - document.querySelector(".stamp").getBoundingClientRect().bottom;
    """
    assert 0 <= browser.execute_script(clearance) < 100


def test_formulas_are_found_by_their_signs_and_copied_as_tex(browser, report):
    prose = "Let $\\lambda > 0$, so\n\n\\begin{align} a &= \\mu \\\\ &= c \\end{align}"
    report.write("page.html", report.make(prose).compose().html)
    browser.get((report.root / "page.html").as_uri())
    for sign in "λμ":
        assert browser.execute_script("getSelection().empty(); return find(arguments[0])", sign)
    copied = browser.execute_script("getSelection().selectAllChildren(document.body); return String(getSelection())")
    assert "Let $\\lambda > 0$, so" in copied
    assert r"$$\begin{align*} a &= \mu \\ &= c \end{align*}$$" in copied
    assert "λ" not in copied


def test_the_page_follows_dark_mode_and_pictures_keep_their_paper(browser, page):
    def lightness(selector, name):
        script = "return getComputedStyle(document.querySelector(arguments[0]))[arguments[1]]"
        return sum(map(int, re.findall(r"\d+", browser.execute_script(script, selector, name))[:3])) / 3

    browser.get(page)
    assert lightness("html", "backgroundColor") == 255
    dark = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    try:
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", dark)
        assert max(lightness("html", "backgroundColor"), lightness("pre", "backgroundColor")) < 50
        assert min(lightness("main > div p", "color"), lightness("p a[href^=http]", "color")) > 150
        assert lightness("p .math", "fill") > 150 and lightness("img", "backgroundColor") == 255
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", dark | {"media": "print"})
        assert lightness("main > div p", "color") == 0
    finally:
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {})
