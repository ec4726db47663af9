"""`hwlab preview` and `--watch`, as processes of their own, with a real browser where there is one."""

import io
import json
import os
import re
import signal
import socket
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote

import psutil
import pytest
from PIL import Image

from conftest import ROOT, pdf_pages, run_hwlab
from hwlab.errors import Diagnostic
from hwlab.preview.changes import Changes
from hwlab.preview.events import Ended, Page, Started
from hwlab.preview.state import PreviewState
from hwlab.preview.version import Version
from hwlab.report.console import Console
from hwlab.report.options import Options
from hwlab.report.run import build
from previews import TYPST, banner_text, has_ended, in_panel, page_text, previewing, running, save_by_renaming, until


def test_faults_and_false_claims_show_over_the_last_good_version(report, browser):
    report.make("Value {{ value }}.\n\n{% claim value < 5 %}It is small.{% endclaim %}", toml=TYPST)
    report.write("demo.py", "from hwlab import step\n\n@step\ndef value():\n    return 1\n")
    with previewing(report) as preview:
        browser.get(preview.url)
        preview.until(lambda: "Value 1." in page_text(browser))
        preview.settle()

        report.edit("demo.md", "{{ value }}", "{{ valu }}")
        preview.until(lambda: "demo.md:1: undefined name 'valu'" in banner_text(browser))
        assert "Value 1." in page_text(browser) and "earlier version" in banner_text(browser)
        report.edit("demo.md", "{{ valu }}", "{{ value }}")  # so nothing has changed since the last submission
        preview.until(lambda: not banner_text(browser))

        report.edit("demo.py", "return 1", "raise ValueError('</script><img src=x><b>bold</b>')")
        preview.until(lambda: "demo.py:5" in banner_text(browser))
        browser.refresh()
        preview.until(lambda: "</script><img src=x><b>bold</b>" in banner_text(browser))
        assert "Value 1." in page_text(browser)

        report.write("demo.py", "from hwlab import step\n\n@step\ndef value():\n    return 7\n")
        preview.until(lambda: "demo.md:3: false claim: It is small." in banner_text(browser))
        assert "Value 1." in page_text(browser) and "ValueError" not in banner_text(browser)
        in_panel(browser, "#trouble p a").click()
        preview.until(lambda: "Value 7." in page_text(browser))
        assert [mark.text for mark in browser.find_elements("tag name", "mark")] == ["7", "It is small."]

        report.edit("demo.md", "value < 5", "value < 9")
        preview.until(lambda: "DRAFT" not in page_text(browser) and not banner_text(browser))
    until(lambda: "The preview has stopped" in banner_text(browser))


def test_the_panel_has_notes_places_and_the_pdf_in_each_of_seven_tabs(report, browser):
    prose = "First, see @fig-none.\n\n- An item\n- and one\n  with $x^2$.\n\n```{python}\nprint('Out' + 'put')\n```\n"
    report.write("a b.qmd", prose)

    def place_of(selector):
        browser.execute_script(
            "arguments[0].dispatchEvent(new MouseEvent('click', {bubbles: true}))",
            browser.find_element("css selector", selector),
        )
        link = in_panel(browser, "#place a")
        return link.text.rpartition("/")[2], unquote(link.get_attribute("href"))

    with running(report, "preview", report.root / "a b.qmd", "--no-browser") as preview:
        browser.get(preview.url)
        preview.until(lambda: in_panel(browser, "#pdf-state").text == "The PDF is up to date.")
        assert re.search(r"a b\.qmd:1: .*@fig-none", in_panel(browser, "#notes").text)
        file = "vscode://file/" + (report.root / "a b.qmd").as_posix().lstrip("/")
        assert place_of("main p") == ("a b.qmd:1", f"{file}:1")
        assert place_of("main .math") == ("a b.qmd:5", f"{file}:5")
        assert place_of("main pre")[0] in ("a b.qmd:7", "a b.qmd:8")
        in_panel(browser, "#show-pdf").click()
        first_pdf = in_panel(browser, "iframe").get_attribute("data-version")
        assert in_panel(browser, "iframe").is_displayed() and first_pdf

        first, others = browser.current_window_handle, []
        try:
            for _ in range(6):
                browser.switch_to.new_window("tab")
                others.append(browser.current_window_handle)
                browser.get(preview.url)
            report.write("a b.qmd", "Two new\nlines.\n\n" + prose.replace(", see @fig-none", ""))
            for tab in [*others, first]:
                browser.switch_to.window(tab)
                preview.until(lambda: "Two new" in browser.execute_script("return document.body.textContent"))
            preview.until(lambda: in_panel(browser, "iframe").get_attribute("data-version") != first_pdf)
            assert "Two new" in pdf_pages(io.BytesIO(preview.pdf()))[0]
            assert not in_panel(browser, "#notes").is_displayed()
            in_panel(browser, "#show-page").click()
            assert place_of("main .math")[0] == "a b.qmd:8"

            browser.get("about:blank")  # this tab listened for all
            report.edit("a b.qmd", "Two new", "Still")
            browser.switch_to.window(others[-1])
            preview.until(lambda: "Still" in page_text(browser))
        finally:
            for tab in others:
                browser.switch_to.window(tab)
                browser.close()
            browser.switch_to.window(first)


def test_cells_show_as_they_end_and_an_edit_below_a_slow_one_resumes(report, browser, tmp_path):
    gate = tmp_path / "gate"
    slow = f"import os, time\ntime.sleep(2)\nwhile not os.path.exists({str(gate)!r}):\n    time.sleep(0.05)"
    cells = ["print('Fir' + 'st')", slow, "print('Ol' + 'd')"]
    report.write("a.qmd", "".join(f"```{{python}}\n{cell}\n```\n\n" for cell in cells))
    with running(report, "preview", report.root / "a.qmd", "--no-browser", "--engine", "typst") as preview:
        browser.get(preview.url)
        preview.until(lambda: "First" in page_text(browser) and re.search(r"a\.qmd:[56]\b", banner_text(browser)))
        gate.touch()
        preview.until(lambda: "Old" in page_text(browser))
        preview.settle()
        report.edit("a.qmd", "'Ol' + 'd'", "'Ne' + 'w'")
        preview.until(lambda: "New" in page_text(browser) and "A resumed draft" in banner_text(browser))
        preview.until(lambda: in_panel(browser, "#pdf-state").text == "The PDF is up to date.")
        assert "New" in pdf_pages(io.BytesIO(preview.pdf()))[0] and not banner_text(browser)


def test_a_long_step_shows_its_progress_and_no_mended_fault(report, browser, tmp_path):
    gate = tmp_path / "gate"
    code = f"""
    import os, time

    @step
    def slow(progress):
        progress(1, 4)
        while not os.path.exists({str(gate)!r}):
            time.sleep(0.05)
        return 3
    """
    with previewing(report.make("Value {{ slow }}.", code, TYPST)) as preview:
        browser.get(preview.url)
        preview.until(lambda: re.search(r"slow\s+25%", banner_text(browser)))
        report.edit("demo.md", "Value", "{{ valu }}")
        gate.touch()
        preview.until(lambda: "undefined name" in banner_text(browser))
        gate.unlink()
        report.edit("demo.py", "(1, 4)", "(2, 4)")
        report.edit("demo.md", "{{ valu }}", "Saved meanwhile:")
        preview.until(lambda: re.search(r"slow\s+50%", banner_text(browser)))
        assert "undefined name" not in banner_text(browser)  # it is mended, though no new page has come
        gate.touch()
        preview.until(lambda: "Saved meanwhile: 3." in page_text(browser) and not banner_text(browser))


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
def test_build_py_opens_the_browser_and_ctrl_c_leaves_nothing_running(report, tmp_path):
    opened, opener = tmp_path / "opened", tmp_path / "opener"
    opener.write_text(f'#!/bin/sh\necho "$1" > "{opened}"\n')
    opener.chmod(0o755)
    report.make(toml=TYPST)
    with running(report, "preview", report.root, start=[ROOT / "build.py"], env={"BROWSER": str(opener)}) as preview:
        preview.settle()
        assert opened.read_text().strip() == preview.url
        family = psutil.Process(preview.process.pid).children(recursive=True)
        preview.process.send_signal(signal.SIGINT)
        assert preview.process.wait(120) == 0
        assert len(family) > 3
        until(lambda: all(has_ended(member.pid) for member in family))
        assert "Traceback" not in preview.log()


def test_a_lone_file_is_followed_and_its_prose_reruns_nothing(report):
    report.write("a.qmd", "First.\n\n```{python}\nprint(open('data.txt').read())\n```\n")
    report.write("data.txt", "older data")
    with running(report, "preview", report.root / "a.qmd", "--no-browser", "--engine", "typst") as preview:
        preview.shows("older data")
        report.edit("a.qmd", "First.", "A saved sentence.")
        preview.shows("A saved sentence.")
        assert preview.log().count("ran a.qmd") == 1
        report.write("data.txt", "newer data")
        preview.shows("newer data")


def test_a_port_that_is_taken_is_named(report):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        run = run_hwlab("preview", report.make().root, "--no-browser", "--port", port)
    assert run.returncode == 2 and f"cannot listen on port {port}" in run.stderr


def test_what_is_kept_warm_never_reaches_the_page(report, tmp_path):
    code = """
    import matplotlib
    from helper import NUMBER

    @step
    def value():
        return f"{NUMBER} {open(DATA).read()} {matplotlib.rcParams['lines.linewidth']}"
    """
    data, style, library = tmp_path / "data.txt", tmp_path / "matplotlibrc", tmp_path / "library"
    library.mkdir()
    (library / "helper.py").write_text("NUMBER = 1")
    data.write_text("a")
    style.write_text("lines.linewidth: 3")
    report.make("Value {{ value }}.", code.replace("DATA", repr(str(data))), TYPST)
    with previewing(report, env={"PYTHONPATH": str(library), "MATPLOTLIBRC": str(style)}) as preview:
        preview.shows("Value 1 a 3.0.")
        data.write_text("b")
        preview.shows("Value 1 b 3.0.")
        (library / "helper.py").write_text("NUMBER = 2")
        preview.shows("Value 2 b 3.0.")
        style.write_text("lines.linewidth: 4")
        report.edit("demo.md", "Value", "Now")
        preview.shows("Now 2 b 4.0.")


def test_a_build_that_dies_is_a_fault_and_the_next_save_mends_it(report):
    with previewing(report.make("Alive.", "import os\nos._exit(3)", TYPST)) as preview:
        preview.until(lambda: "ended early, with status 3" in preview.log())
        report.write("demo.py", "")
        preview.shows("Alive.")


def test_watch_sees_each_save_of_a_file_outside_survives_a_fault_and_opens_no_port(report, tmp_path):
    listed, unlisted, page = tmp_path / "listed.txt", tmp_path / "unlisted.txt", report.out / "report.html"
    listed.write_text("first")
    unlisted.write_text("")
    code = "@step\ndef word(data):\n    return data.read_text() + data.with_stem('unlisted').read_text()"
    report.make("Saved {{ word }}.", code, TYPST + '[files]\ndata = "../listed.txt"')
    with running(report, "build", report.root, "--watch") as watch:
        watch.settle()
        assert watch.listening() == []
        for path, word in ((listed, "second"), (listed, "third"), (unlisted, "fourth")):
            save_by_renaming(path, word)
            watch.until(lambda word=word: f"{word}.</p>" in page.read_text("utf-8"))

        report.edit("demo.md", "{{ word }}", "{{ wort }}")
        watch.until(lambda: "undefined name" in watch.log())
        report.edit("demo.py", "return data", "return 'new ' + data")
        report.edit("demo.md", "{{ wort }}", "{{ word }}")
        watch.until(lambda: "Saved new third" in page.read_text("utf-8"))


@pytest.mark.skipif(os.name == "nt", reason="sends SIGHUP")
def test_watch_follows_whole_folders_and_a_missing_image_and_ends_with_its_terminal(report, tmp_path):
    page, aside, temporary = report.out / "report.html", tmp_path / "aside", tmp_path / "temporary"
    (aside / "html").mkdir(parents=True)
    (aside / "html" / "custom.css").write_text(".mine { margin: 0 }")
    temporary.mkdir()
    report.make("Text.")
    with running(report, "build", report.root, "--watch", env={"TMPDIR": str(temporary)}) as watch:
        family = psutil.Process(watch.process.pid)
        watch.until(lambda: len(family.children()) > 1)
        for child in family.children():
            child.send_signal(signal.SIGINT)  # as Ctrl-C does, while they start
        watch.settle()
        assert "KeyboardInterrupt" not in watch.log() and not list(temporary.glob("weasyprint-*"))
        report.edit("report.toml", "title", TYPST + "title")
        watch.until(lambda: watch.builds() > 1)
        aside.rename(report.root / "templates")
        watch.until(lambda: ".mine" in page.read_text("utf-8"))
        watch.settle()
        time.sleep(0.5)  # for the sources to be learnt
        (report.root / "templates").rename(aside)
        watch.until(lambda: ".mine" not in page.read_text("utf-8"))

        report.edit("demo.md", "Text.", "![Late.](.late.png)")
        watch.until(lambda: "late.png is missing" in watch.log())
        Image.new("RGB", (9, 9)).save(report.root / ".late.png")
        watch.until(lambda: "Late." in page.read_text("utf-8"))

        assert list(temporary.glob("hwlab-checkpoints-*"))
        watch.process.send_signal(signal.SIGHUP)
        watch.process.wait(120)
        assert not list(temporary.glob("hwlab-checkpoints-*"))


@pytest.mark.parametrize("place", ["../outside/runs.csv", ".hidden/runs.csv", "build/runs.csv", "link/runs.csv"])
def test_a_file_is_noticed_when_it_first_appears(report, tmp_path, place):
    report.make(toml=f'[files]\ndata = "{place}"')
    (tmp_path / "linked").mkdir()
    (report.root / "link").symlink_to(tmp_path / "linked")
    path = Path(os.path.normpath(report.root / place))
    path.parent.mkdir(exist_ok=True)
    changes = Changes(Options(report.root, report.out))
    changes.learn_sources()
    with closing(changes.ticks()) as ticks:
        assert not next(ticks)
        path.write_text("1")
        until(lambda: next(ticks))


def test_an_image_above_a_notebook_is_noticed_though_only_an_edit_of_prose_named_it(report):
    options = Options(report.root / "hw", report.out, file="a.qmd")
    for text in ("Text.", "![](../a.png)"):
        report.write("hw/a.qmd", text)
        assert build(options, Console()) == 0
    changes = Changes(options)
    changes.learn_sources()
    with closing(changes.ticks()) as ticks:
        next(ticks)
        report.write("a.png", "new")
        until(lambda: report.root / "a.png" in next(ticks))


def test_under_quick_a_false_claim_does_not_hold_the_page_back():
    shown = {}
    for lenient in (False, True):
        state = PreviewState("earlier", b"", lenient=lenient)
        state.hear(Page(Version("new"), (Diagnostic("false claim"),)))
        state.hear(Ended())
        shown[lenient] = state.version(draft=False).html(), len(json.loads(state.next_status("", 0))["falseClaims"])
    assert shown == {False: ("earlier", 1), True: ("new", 1)}


def test_a_fault_of_the_pdf_alone_does_not_call_the_page_old():
    state = PreviewState("", b"", lenient=False)
    for news in (Started(), Page(Version("new")), Ended((Diagnostic("cannot be replaced"),))):
        state.hear(news)
    status = json.loads(state.next_status("", 0))
    assert ([fault["message"] for fault in status["faults"]], status["outdated"]) == (["cannot be replaced"], False)


def test_a_pdf_that_a_viewer_holds_is_named_and_the_next_build_replaces_it(report, monkeypatch):
    report.make("First.", toml=TYPST).build()
    report.edit("demo.md", "First.", "Second.")
    replace = Path.replace

    def as_on_windows(source, target):
        if Path(target).name == "report.pdf":
            raise PermissionError(13, "Access is denied", str(source))
        return replace(source, target)

    with monkeypatch.context() as patched:
        patched.setattr(Path, "replace", as_on_windows)
        run = report.attempt()
    assert run.status == 1 and re.search(r"report\.pdf: .*viewer.*close it", run.err) and "denied" not in run.err
    assert "First." in report.text() and not list(report.out.glob("*partial"))
    report.build()
    assert "Second." in report.text()
