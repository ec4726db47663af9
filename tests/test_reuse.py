"""What is kept between builds for speed is used, and never shows in the output."""

from contextlib import nullcontext
from pathlib import Path
from unittest import mock

import matplotlib
import pytest
from hwlab.document import lines, printing, prose

from conftest import run_hwlab

WORDS = "A considerable experiment, with *characteristic* **measurements** of $x^2$ and AVATAR 1234567890. "
PROSE = f"""
# 1 Heading

{WORDS * 4}A note[^a], `some code`, e\u0301, Ελληνικά, ∎ and a [link](https://example.org).

[^a]: {WORDS}

- {WORDS * 2}

| Name | Text |
| --- | --: |
| {WORDS * 2} | 12.5 |

```python
def f():
\treturn "{"long" * 30}"
```
"""
DECLARATIONS = [
    "color: teal",
    "direction: rtl",
    "font-family: sans-serif",
    "font-kerning: none",
    "font-size: 9.7pt",
    "hyphenate-character: '='",
    "hyphenate-limit-chars: 20",
    "hyphens: none",
    "letter-spacing: 0.03em",
    "margin-inline-start: 3em",
    "text-decoration: underline",
    "visibility: hidden",
    "white-space: nowrap",
    "white-space: nowrap; overflow: hidden; text-overflow: ellipsis",
    "word-break: break-all",
    "word-spacing: 0.2em",
]


def assert_same_as_plain_weasyprint(report, tmp_path):
    report.build()
    with mock.patch.object(printing, "shortcuts", lambda _: nullcontext()):
        report.build("--out", tmp_path / "plain")
    assert (report.out / "report.pdf").read_bytes() == (tmp_path / "plain" / "report.pdf").read_bytes()


def test_kept_lines_tell_styles_apart(report, tmp_path):
    report.make(
        f"> {'Uncharacteristically considerable AVATAR measurements notwithstanding. ' * 5}\n\n" * len(DECLARATIONS)
    )
    report.build()
    rules = (f"blockquote:nth-of-type({n}) p {{ {rule} }}" for n, rule in enumerate(DECLARATIONS, 1))
    report.write("templates/html/custom.css", "\n".join(rules))
    assert_same_as_plain_weasyprint(report, tmp_path)


def test_kept_lines_are_dropped_when_a_font_is_replaced(report, tmp_path):
    report.make(PROSE).build()
    report.write("own.ttf", Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf").read_bytes())
    report.write("templates/html/custom.css", "@font-face { font-family: 'hwlab mono'; src: url(own.ttf); }")
    assert_same_as_plain_weasyprint(report, tmp_path)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("# 1 Heading", "# 1 Zürich"),  # other glyph numbers in every font
        ("# 1 Heading\n\nA considerable", "A"),  # kept lines now bring the first use of some glyphs
    ],
)
def test_kept_lines_give_weasyprints_own_pdf_after_an_edit(report, tmp_path, old, new):
    report.make(PROSE).build()
    report.edit("demo.md", old, new)
    assert_same_as_plain_weasyprint(report, tmp_path)


def test_an_edit_breaks_draws_and_compiles_only_what_it_changed(report):
    report.make(sections='["long", "demo"]').write("long.md", "".join(f"{n} {WORDS * 2}\n\n" for n in range(30)))

    def work():
        with (
            mock.patch.object(lines.line_break, "split_first_line", wraps=lines.line_break.split_first_line) as split,
            mock.patch.object(lines, "draw_text", wraps=lines.draw_text) as draw,
            mock.patch.object(prose, "_parse", wraps=prose._parse) as parse,
        ):
            report.build()
        drawn = sum(not call.args[1].text.isspace() for call in draw.call_args_list)
        return split.call_count, drawn, [call.args[1] for call in parse.call_args_list]

    first = work()
    report.edit("demo.md", "Text.", "Other text.")
    second = work()
    assert 0 < second[0] < first[0] / 5
    assert second[1] < first[1] * 0.7
    assert second[2] == ["Other text."]
    assert "Other text." in report.text()


def test_kept_prose_is_checked_against_the_steps_as_they_are_now(report):
    report.make("Text.\n{{ value }}", "@step\ndef value():\n    return 1").build()
    report.edit("demo.py", "value", "other")
    assert "demo.md:2: undefined name 'value'" in report.attempt().err


def test_listing_writes_nothing(report):
    assert "demo" in report.make().build("--list").out
    assert not report.out.exists()


def test_a_build_with_nothing_to_do_loads_no_large_library(report):
    assert run_hwlab("build", report.make().root).returncode == 0
    run = run_hwlab("build", report.root, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "Nothing changed" in run.stdout
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert loaded & {"filelock", "numpy", "pandas", "jinja2", "weasyprint"} == {"filelock"}
