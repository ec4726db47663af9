"""What Quarto's conditions hide stays hidden. The expected values are those of Quarto 1.9."""

import pytest

from conftest import png
from hwlab.errors import BuildError
from hwlab.model import tree
from notebook_files import composed, fenced, ipynb

FRONT = "---\ntitle: T\nflag: true\nword: 'true'\nparams: {deep: true}\n---\n\n"
HOLDS = {
    "": True,
    'when-profile="a"': True,
    "when-profile=z": False,
    "unless-profile=b": False,
    "when-profile=a unless-profile=z": True,
    "when-profile=a when-format=html": False,
    "when-format=pdf": True,
    "unless-format=html": True,
    "when-meta=flag": True,
    "when-meta=word": False,
    "when-meta=absent": False,
    "unless-meta=params.deep": False,
}


def words(found):
    return " ".join(node.text for node in found.document.nodes if isinstance(node, tree.Text | tree.Listing)).split()


@pytest.mark.parametrize("file", ["a.md", "a.qmd", "a.ipynb"])
def test_conditions_on_blocks_spans_and_code(report, file):
    pieces, expected = [], ["T"]
    for at, (condition, holds) in enumerate(HOLDS.items()):
        for kind in ("visible", "hidden"):
            given, name = f".content-{kind} {condition}", f"{kind}{at}"
            pieces += [f"::: {{{given}}}\nd{name}\n:::", f"[s{name}]{{{given}}}", f"```{{.c {given}}}\nc{name}\n```"]
            expected += [f"d{name}", f"s{name}", f"c{name}"] if holds == (kind == "visible") else []
    text = ipynb(FRONT, *pieces) if file == "a.ipynb" else FRONT + "\n\n".join(pieces)
    found = composed(report, file, text, profiles=("a", "b"))
    assert (words(found), found.notes) == (expected, "")


def test_a_key_that_comes_twice_and_a_format_that_the_file_names(report):
    twice = ".content-visible when-profile=z when-profile=a"
    formats = "[b]{.content-visible when-format=pdf} [c]{.content-visible when-format=typst}"
    text = f"::: {{{twice}}}\na\n:::\n\n[no]{{{twice}}} {formats}"
    for name, expected in {"pdf": "a b", "typst": "a c", "html": "a b c"}.items():
        found = composed(report, "a.qmd", f"---\ntitle: T\nformat: {name}\n---\n{text}", profiles=("a",))
        assert words(found) == ["T", *expected.split()]


def test_a_projects_profiles_and_their_settings(report):
    report.write("_quarto.yml", "profile:\n  default: student")
    report.write("_quarto-teacher.yml", "answers: true")
    text = FRONT + "[a]{.content-hidden when-profile=student} [b]{.content-visible when-meta=answers} c"
    assert words(composed(report, "a.qmd", text)) == ["T", "c"]
    assert words(composed(report, "a.qmd", text, profiles=("teacher",))) == ["T", "a", "b", "c"]


def test_nothing_of_a_hidden_block_reaches_any_output(report):
    report.write("secret.png", png())
    hidden = (
        "# Secret {#sec-secret}\n\nsecret[^a] ![secret](secret.png) {% claim false %}secret{% endclaim %}\n\n"
        "$\\newcommand{\\answer}{secret} \\newcommand{\\R}{\\mathbb{R}}$\n\n[^b]: secret\n\n"
        + fenced("#| label: fig-secret\n#| fig-cap: secret\nx = 2\nprint('secret')")
    )
    shown = "$\\R$ {{ x }}[^b]\n\n[^a]: secret\n\n[^b]: Open."
    report.write("a.qmd", f"{FRONT}::: {{.content-visible when-profile=answers}}\n{hidden}:::\n\n{shown}")
    found = composed(report, "a.qmd")
    assert found.sketch == r"Paragraph(Math(\R) 2Footnote(Open.))" and "not printed" not in found.notes
    assert list(found.document.macros) == ["R"] and not found.false
    assert "secret" not in (found.latex.text + found.typst.text + found.html.decode()).lower()


def test_a_claim_in_a_hidden_span_is_not_checked_but_one_beside_it_is(report):
    hidden = "[{% claim x > 2 %}high{% endclaim %}]{.content-hidden} "
    shown = "{% claim x > 3 %}high{% endclaim %} [so]{.solution}"
    found = composed(report, "a.qmd", FRONT + fenced("x = 1") + f"\n\n{hidden}{shown}{hidden}")
    assert len(found.false) == 1 and "solution" not in found.notes
    assert not composed(report, "a.qmd", FRONT + fenced("x = 1") + f"\n\n{hidden}").false


def test_a_hidden_block_ends_where_it_was_meant_to_or_is_refused(report):
    text = "::: {.content-hidden}\n<!--\n:::\n-->\nsecret\n:::\n\n<table><tr hidden><td>secret<tr><td>a</table>"
    assert "secret" not in words(composed(report, "a.qmd", text))
    for text in ("::: {.content-hidden}\nsecret", "::: {.hidden}\na\n:::\nsecret\n:::", fenced("1", "python .hidden")):
        with pytest.raises(BuildError):
            composed(report, "a.qmd", text)


def test_the_profile_comes_from_the_environment_and_a_change_rebuilds(report, monkeypatch):
    report.make("a [secret]{.content-visible when-profile=answers}", toml='engine = "typst"').build()
    assert "secret" not in report.text()
    monkeypatch.setenv("QUARTO_PROFILE", "other,answers")
    report.build()
    assert any("secret" in path.read_text("utf-8") for path in report.out.rglob("report.typ"))


def test_a_condition_that_is_not_understood_is_an_error(report):
    lines = [
        "[a]{.content-visible when-profil=x}",
        "[a]{.content-hidden profile=x}",
        "[a]{.content-hidden when-format=pfd}",
        '[a]{.content-hidden when-profile="x,y"}',
        "[a]{.content-hidden when-meta=}",
        "[a]{.content-visible when-meta=sure}",
        "[a]{.content-hiden when-profile=x}",
        "[a]{when-profile=x}",
        "# A {.content-hidden}",
        "::: {.content-hidden} a :::",
    ]
    with pytest.raises(BuildError) as caught:
        composed(report, "a.qmd", "---\nsure: yes\n---\n\n" + "\n\n".join(lines))
    assert {fault.where.line for fault in caught.value.diagnostics} == {5 + 2 * at for at in range(len(lines))}
