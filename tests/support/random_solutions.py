"""Homework in which every solution holds a secret word, or computes it."""

import json
import re
import textwrap

from hypothesis import strategies as st

SECRET = "zebrafinch"
SUFFIXES = (".md", ".qmd", ".ipynb", ".py")
PUBLIC = "PUBLIC"  # becomes a word of its own each time

_ANSWERS = [
    f"It is {SECRET}.",
    f"It`s $x_\\text{{{SECRET}}}$\n\n- {SECRET}\n- two",
    f"### {SECRET}",
    f"::: {{.callout-note}}\n{SECRET}\n:::\n\n{SECRET}",
    f"```text\n:::\n{SECRET}\n```\n\n{SECRET}",
    f"| a |\n|---|\n| {SECRET} |",
]
_BLOCKS = [
    ('::: {.solution space="1in"}', ":::"),
    (":::: solution", "::::"),
    (f'::: {{.callout-tip .solution title="{SECRET}"}}', ":::"),
    ('{% solution space="2cm" %}', "{% endsolution %}"),
    ("{%- solution %}", "{% endsolution -%}"),
    ("=== BEGIN SOLUTION ===", "=== END SOLUTION ==="),
    ("<!-- BEGIN SOLUTION -->", "<!-- END SOLUTION -->"),
]
_CODE = [
    f"### BEGIN SOLUTION\nword = '{SECRET}'\n### END SOLUTION\nprint(word)",
    f"def f():\n    # {PUBLIC}\n    # BEGIN SOLUTION\n    return '{SECRET}'\n    # END SOLUTION\nword = f()",
    f"word = ('{SECRET}' +\n    '')  # SOLUTION\n# {PUBLIC}",
    f"# {PUBLIC}\n### BEGIN HIDDEN TESTS\nword = '{SECRET}'\n### END HIDDEN TESTS",
]
_USES = [
    f"print(word)  # {PUBLIC}",
    f"import pandas as pd  # {PUBLIC}\npd.DataFrame({{'a': [str(word)]}})",
    f"print('{PUBLIC}')",
]


@st.composite
def _block(draw):
    opening, closing = draw(st.sampled_from(_BLOCKS))
    answer = draw(st.sampled_from(_ANSWERS))
    if draw(st.booleans()):
        return [("markdown", opening), ("code", f"word = '{SECRET}'\nword"), ("markdown", f"{answer}\n\n{closing}")]
    block = f"{opening}\n{answer}\n{closing}"
    if draw(st.booleans()):
        block = f"1. {PUBLIC}\n\n{textwrap.indent(block, '   ')}"
    return [("markdown", f"{PUBLIC}\n\n{block}\n\n{PUBLIC}")]


def homeworks(least=1, most=6):
    """Lists of cells."""
    prose = [
        f"## {PUBLIC}",
        f"End solution {PUBLIC}: {{% solution %}}{SECRET}{{% endsolution %}}",
        f"{PUBLIC} is [{SECRET} [1]]{{.solution}} and `.solution` {PUBLIC}.",
        f"::: {{.callout-note}}\n{PUBLIC}\n\n::: {{.solution}}\n{SECRET}[^n]\n:::\n\n{PUBLIC}\n:::\n\n[^n]: {SECRET}",
    ]
    single = [*(("markdown", text) for text in prose), *(("code", text) for text in (*_CODE, *_USES))]
    pieces = st.one_of(_block(), st.sampled_from(single).map(lambda cell: [cell]))
    return st.lists(pieces, min_size=least, max_size=most).map(lambda groups: [c for group in groups for c in group])


def as_file(cells, suffix):
    """Its text, and the words that must stay."""
    if suffix == ".ipynb":
        saved = [{"output_type": "stream", "name": "stdout", "text": SECRET}]
        text = json.dumps({"cells": [{"cell_type": kind, "source": text, "outputs": saved} for kind, text in cells]})
    elif suffix == ".py":
        commented = ("# %%\n" + t if k == "code" else "# %% [markdown]\n" + re.sub("(?m)^", "# ", t) for k, t in cells)
        text = "\n\n".join(commented)
    else:
        language = "{python}" if suffix == ".qmd" else "python"
        text = "\n\n".join(f"```{language}\n{text}\n```" if kind == "code" else text for kind, text in cells)
    public = [f"public{chr(97 + at // 26)}{chr(97 + at % 26)}" for at in range(text.count(PUBLIC))]
    for word in public:
        text = text.replace(PUBLIC, word, 1)
    return text, public
