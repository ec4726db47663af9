"""Every failure is loud and located, and loses nothing."""

import errno
import os
import re
import signal
import subprocess
import sys
import time

import pytest

from conftest import run_hwlab

FAST = 'engine = "typst"'
STEPS = """
@step
def one():
    return 1.0
@step
def frame():
    return pd.DataFrame({"a": [1.0, np.inf]})
@step
def nan():
    return float("nan")
"""


@pytest.mark.parametrize(
    ("prose", "message"),
    [
        ("{{ onee }}", "undefined name 'onee'; did you mean 'one'?"),
        ("{{one}}", "malformed tag '{{one}}'"),
        ("{%if one%}", "malformed tag"),
        ("{% claim one > 0 %}never closed", "malformed tag"),
        ("{% tabel frame %}", "malformed tag"),
        ("{{ one | nmu }}", "No filter named 'nmu'"),
        ("{% table frame fromats='.1f' %}{% endtable %}", "did you mean 'formats'?"),
        ('{{ ref("nowhere") }}', "broken cross-reference"),
        ('{{ cite("nobody") }}', "no reference 'nobody'"),
        ("{{ source(nothing) }}", "no step or function 'nothing'"),
        ("![alt](missing.png)", "missing.png is missing"),
        ('{% figure "missing.png" %}{% endfigure %}', "missing.png is missing"),
        ("![alt](http://localhost/a.png)", "rendering fetches nothing"),
        ("![alt](../secret.png)", "outside the report's folder"),
        ("![alt](demo.py)", "not a whole PNG or JPEG"),
        (r"$x + \notacommand$", r"unknown TeX command \notacommand"),
        (r"$\input{secret}$", r"\input does not work in a formula"),
        (r"$\begin{nothing}x\end{nothing}$", "unknown TeX environment"),
        (r"$\frac{a}{b$", "never closed"),
        (r"so \textbf{bold}", "outside maths"),
        ("A note.[^lost]", "has no text"),
        ("\U0003fffd", "(U+3FFFD, unnamed); install"),
    ],
)
def test_faults_in_the_prose_are_found_before_any_step_runs(report, prose, message):
    run = report.make(f"# Title\n\n{{% if one %}}\nA line\n{{% endif %}}\nand {prose}", STEPS).attempt()
    assert (run.status, run.ran) == (1, set())
    assert "demo.md:6: " in run.err and message in run.err


@pytest.mark.parametrize(
    ("prose", "message"),
    [
        ("{{ nan }}", "NaN"),
        ("{{ nan | num(2) }}", "NaN"),
        ("$x = {{ [nan] }}$", "NaN"),
        ("{{ frame.a[1] | pct(1) }}", "infinity"),
        ("{% table frame %}{% endtable %}", "in the column 'a': the value is infinity"),
        ("{% claim not nan > 1 %}small{% endclaim %}", "NaN"),
        ("{% claim frame.a.all %}oops{% endclaim %}", "True or False"),
        ("{{ frame.b }}", "has no attribute 'b'"),
        ("{{ one / 0 }}", "ZeroDivisionError"),
        ("{% figure one %}{% endfigure %}", "a figure is"),
        ('{{ "%.2f s" | format(nan) }}', "NaN"),
        ('{{ [one, none] | join(", ") }}', "None"),
        ('{{ frame.rename(columns={"a": "size"}).size }}', 'write ["size"]'),
        ("$x^$", "^ lacks an argument"),
    ],
)
def test_faults_that_depend_on_results(report, prose, message):
    run = report.make(f"First line,\nthen {prose}", STEPS).attempt()
    assert run.status == 1
    assert "demo.md:2: " in run.err and message in run.err
    assert not (report.out / "report.pdf").exists()


@pytest.mark.parametrize(
    ("code", "toml", "message"),
    [
        ("@step\ndef a(b): pass\n@step\ndef b(a): pass", "", "a needs b needs a"),
        ("@step\ndef a(): pass\n@step\ndef a(): pass", "", "demo.py:7: duplicate step 'a'"),
        ("@step\ndef a(drawz): pass", "[settings]\ndraws = 1", "demo.py:5: the step 'a' takes 'drawz'"),
        ("@step\ndef seed(): pass", "", "reserved name"),
        ("@step\ndef draws(): pass", "[settings]\ndraws = 1", "also a key"),
        ("def broken(:", "", "demo.py:4: SyntaxError"),
        ("import nowhere", "", "demo.py:4: importing the file failed: ModuleNotFoundError"),
        ("@step\ndef a():\n    return (n for n in [1])", "", "demo.py:5: the result of the step 'a'"),
        ("@step\ndef a():\n    raise SystemExit(0)", "", "demo.py:6: the step 'a' failed"),
        ("@step\ndef a(runs): pass", '[files]\nruns = "gone.csv"', "gone.csv is missing"),
        ("", 'autor = "B"', "report.toml:4: unknown key 'autor' in report.toml; did you mean 'author'?"),
        ("", "[settings]\ndraws = 1\n[quick]\ndrws = 1", "report.toml:7: [quick] sets 'drws'"),
        ("", 'seed = "one"', "seed must be a whole number"),
        ("", "paper = ", "report.toml:4: this is not valid TOML"),
        ("", "format = 99", "upgrade"),
        (
            "from hwlab import plots\n@step\ndef a():\n"
            "    f, axes = plots.subplots()\n    axes.set_title('\U0003fffd')\n    return f",
            "",
            "no font of the figure has the character",
        ),
    ],
)
def test_faults_in_the_code_and_the_settings(report, code, toml, message):
    run = report.make(code=code, toml=toml).attempt()
    assert run.status == 1
    assert message in run.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--only", "deom"], "did you mean 'demo'?"),
        (["--part", "x"], "unknown part"),
        (["--data", "x.csv"], "NAME=PATH"),
    ],
)
def test_wrong_usage(report, flags, message):
    run = report.make().attempt(*flags)
    assert run.status == 2 and message in run.err


def test_a_failing_step_shows_the_authors_frames_and_lets_others_finish(report):
    code = """
    import hwlab
    def helper():
        return hwlab.PCA(0).fit([[1]])
    @step
    def bad():
        return helper()
    @step
    def after(bad):
        return 1
    @step
    def apart():
        return 2
    """
    run = report.make(code=code, toml=FAST).attempt()
    assert (run.status, run.ran) == (1, {"bad", "apart"})
    assert "demo.py:7: the step 'bad' failed: ValueError: n_components" in run.err
    assert "demo.py:10, in bad" in run.err and "after" in run.err and "src/hwlab" not in run.err
    report.edit("demo.py", "PCA(0)", "PCA(1)")
    assert report.build().ran == {"bad", "after"}


def test_missing_tools_are_reported_before_any_step(report, monkeypatch, tmp_path):
    report.make(code=STEPS)
    (tmp_path / "weasyprint.py").write_text("raise OSError('cannot load library libpango')")
    run = run_hwlab("build", report.root, "--engine", "html", env={"PYTHONPATH": str(tmp_path)})
    assert run.returncode == 1 and "needs Pango" in run.stderr and ": ran" not in run.stdout
    monkeypatch.setenv("PATH", "")
    run = report.attempt("--engine", "latex")
    assert (run.status, run.ran) == (1, set()) and "latexmk or tectonic" in run.err


def test_a_full_disk_leaves_the_last_outputs_whole(report, monkeypatch):
    report.make("{{ one }}", STEPS, FAST).build()
    before = {path: path.read_bytes() for path in report.out.glob("[!.]*") if path.is_file()}
    report.edit("demo.py", "return 1.0", "return 2.5")
    writes = iter(range(2))

    def full(descriptor):
        if next(writes, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        run = report.attempt()
    assert run.status == 1 and "No space left" in run.err and "no longer matches" in run.err
    assert {path: path.read_bytes() for path in report.out.glob("[!.]*") if path.is_file()} == before
    assert report.build().ran == set()
    assert "2.5" in report.text()


WAITING = """
import pathlib, time
@step
def first():
    return 1
@step
def second(first):
    here = pathlib.Path(__file__).parent
    try:
        (here / "started").touch()
        while (here / "hold").exists():
            time.sleep(0.02)
    except KeyboardInterrupt:
        time.sleep(0.1)
        (here / "tidied").touch()
        raise
    return 2
"""


def start_held(report):
    report.write("hold", "")
    (report.root / "started").unlink(missing_ok=True)
    process = start(report)
    while not (report.root / "started").exists() and process.poll() is None:
        time.sleep(0.02)
    return process


def start(report):
    command = [sys.executable, "-m", "hwlab", "build", report.root]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", start_new_session=True
    )


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_an_interrupted_build_carries_on(report, name):
    report.make("{{ second }}", WAITING, FAST).build()
    pdf = (report.out / "report.pdf").read_bytes()
    report.edit("demo.py", "return 1", "return 3")
    process = start_held(report)
    (os.killpg if name == "SIGINT" else os.kill)(process.pid, getattr(signal, name))  # a terminal signals the group
    assert "Traceback" not in process.communicate()[0] and process.returncode
    assert (report.root / "tidied").exists() == (name == "SIGINT")
    assert (report.out / "report.pdf").read_bytes() == pdf
    (report.root / "hold").unlink()
    assert report.build().ran == {"second"}


def test_the_authors_logging_shows_nothing_of_hwlabs_libraries(report):
    code = "import logging\nlogging.basicConfig(level=logging.DEBUG)\n@step\ndef one():\n    logging.info('mine')"
    assert run_hwlab("build", report.make("Some *text*.", code).root).stderr == "INFO:root:mine\n"


def test_two_builds_take_turns(report):
    first = start_held(report.make("{{ second }}", WAITING, FAST))
    second = start(report)
    assert "Waiting for another build" in second.stdout.readline()
    (report.root / "hold").unlink()
    assert "Wrote" in first.communicate()[0]
    assert "Nothing changed" in second.communicate()[0]


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("custom.css", "\n@import url(junk);", "custom.css:2: @import of junk is not followed"),
        ("custom.css", '@import "junk";', "custom.css:1: @import of junk is not followed"),
        ("custom.css", "@font-face { font-family: Mine; src: url(junk); }", "Font-face 'Mine' cannot be loaded"),
        ("report.html", '{% block head %}<link rel="stylesheet" href="junk">{% endblock %}', "Relative URI"),
        ("report.html", "{% block title %}\U0003fff0{% endblock %}", "U+3FFF0"),
    ],
)
def test_what_a_template_asks_for_is_never_dropped_silently(report, file, text, message):
    report.make().write("junk", "no font")
    report.write(f"templates/html/{file}", '{% extends "hwlab/report.html" %}' * (file == "report.html") + text)
    run = report.attempt()
    assert (run.status, (report.out / "report.pdf").exists()) == (1, False)
    assert message in run.err


def test_a_css_mistake_gives_a_note_and_the_packaged_css_none(report):
    assert "note:" not in report.make().build().err
    report.write("templates/html/custom.css", "p { colr: red; }")
    assert "note: WeasyPrint: Ignored `colr: red`, unknown property" in report.build().err


@pytest.mark.parametrize(
    ("crash", "said"),
    [("1 / 0", "WeasyPrint failed with ZeroDivisionError.*own CSS"), ("os._exit(9)", "ended early, with status 9")],
)
def test_a_crash_of_weasyprints_is_explained(report, tmp_path, crash, said):
    patch = f"import os, weasyprint; weasyprint.HTML.render = lambda *_, **__: {crash}"
    (tmp_path / "sitecustomize.py").write_text(f"import sys\nif 'weasyprint' in sys.orig_argv[-1][-25:]: {patch}")
    run = run_hwlab("build", report.make().root, env={"PYTHONPATH": str(tmp_path), "HWLAB_DEBUG": ""})
    assert run.returncode == 1 and re.search(said, run.stderr)


def test_unchanged_prose_is_checked_against_the_steps_as_they_are_now(report):
    report.make("Text.\n{{ value }}", "@step\ndef value():\n    return 1", FAST).build()
    report.edit("demo.py", "value", "other")
    assert "demo.md:2: undefined name 'value'" in report.attempt().err


def places(message):
    return re.findall(r"(\w+\.(?:md|toml):\d+): ", message)


def test_one_build_names_every_fault_of_the_prose(report):
    faults = [
        "{{ onee }}",
        "{{ one | nmu }}",
        "{{one}}",
        '{{ ref("nowhere") }}',
        '{{ cite("nobody") }}',
        r"$\notacommand$",
        r"$\frac{a}{b$",
        r"\textbf{bold}",
        "![](missing.png)",
        "A note.[^lost]",
        "\u0378",  # which Unicode has not assigned
        r"\begin{lemma}So.\end{lemma}",
    ]
    report.make("\n\n".join(faults), STEPS, 'abstract = "{{ too }}"', sections='["demo", "other"]')
    report.write("other.md", "Fine.\n{% proof %}\n\n$\\neither$")
    run = report.attempt()
    assert (run.status, run.ran) == (1, set())
    expected = {*(f"demo.md:{2 * at + 1}" for at in range(len(faults))), "other.md:4", "report.toml:4"}
    assert expected - set(places(run.err)) == {"demo.md:7"}  # a section with a broken tag may hold the label
    report.write("other.md", "Fine.")
    assert places(report.attempt().err) == [*(f"demo.md:{2 * at + 1}" for at in range(len(faults))), "report.toml:4"]


def test_one_build_names_every_fault_of_the_values(report):
    prose = """{{ nan }}
    {{ one }} is fine, {{ one / 0 }} is not.
    {% table frame %}{% endtable %}
    {% claim one %}No test.{% endclaim %}
    {% proof %}{{ frame.b }}{% endproof %}
    """
    report.make(prose.replace("    ", ""), STEPS, sections='["demo", "other"]').write("other.md", "{{ [nan] }}")
    assert places(report.faults()) == [*(f"demo.md:{line}" for line in range(1, 6)), "other.md:1"]


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('[[references]]\nkey = "a"\ntitle = 3', "6: title must be text"),
        ('[[references]]\nkey = "a"\ntitle = "A"\n[[references]]\nkey = "b"\ntitle = 3', "9: title must be text"),
        ('[[references]]\nkey = "a"\ntitle = "A"\n[[references]]\nkey = "b"', "7: references needs 'title'"),
        ('[[references]]\nkey = "a"\ntitle = "A"\nauthor = [3]', "7: author must be text"),
        ('references = [\n{key = "a", title = "A"},\n{key = "b", title = 3},\n]', "6: title must be text"),
        ('engine = "word"', '4: engine must be "html" or "latex" or "typst"'),
        ('citation_style = "apa"', '4: citation_style must be "numbered" or "author-year"'),
        ('bibliography = "gone.bib"', "4: bibliography names the file 'gone.bib', which is missing"),
        ('fonts = [\n"gone.ttf"]', "5: fonts names the file 'gone.ttf', which is missing"),
        ('floats = "yes"', "4: floats must be true or false"),
        ('appendices = ["lost", "gone"]', "4: the section 'gone' has no file"),
        ('appendices = ["gone"]\n[settings.gone]\nsize = 1', "4: the section 'gone' has no file"),
        ('[macros]\n"\\\\R" = "{"', "5: the braces in the macro 'R' do not pair up"),
        ('abstract = """\nFine.\n$\\\\nope$\n"""', r"6: unknown TeX command \nope"),
    ],
)
def test_a_fault_in_report_toml_is_named_at_its_own_line(report, toml, message):
    assert f"report.toml:{message}" in report.make(toml=toml).faults()


def test_a_missing_file_is_named_at_its_key_though_a_section_has_that_name(report):
    report.make(toml='appendices = ["gone"]\n[files]\ngone = "gone.csv"')
    assert places(report.attempt().err) == ["report.toml:4", "report.toml:6"]


def test_a_reader_that_closes_the_pipe_does_not_stop_the_build(report):
    report.make("Text.", "@step\ndef one():\n    return 1\n")
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "hwlab", "build", report.root, "--out", report.out, "--engine", "typst"]
    run = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, check=False)
    os.close(writing)
    assert (run.returncode, run.stderr) == (0, b"") and "Text." in report.text()
