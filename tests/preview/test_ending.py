"""A save ends a run that it has made pointless, and leaves alone one that it has not."""

import os
import time

import psutil
import pytest

from previews import FILLER, TYPST, has_ended, previewing, running, until

# Each run of it logs its process, and waits for the gate.
WAITING = """
import os, time
def wait(tag):
    with open(FOLDER + "/starts", "a") as log:
        print(os.getpid(), file=log)
    while not os.path.exists(FOLDER + "/gate"):
        time.sleep(0.05)
    return tag
"""


@pytest.fixture(params=["as usual", "without fork"])
def environment(request, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text("import os\nvars(os).pop('fork', None)")
    return {"PYTHONPATH": str(tmp_path / "site")} if request.param == "without fork" else {}


def starts(tmp_path):
    return (tmp_path / "starts").read_text().split() if (tmp_path / "starts").exists() else []


def test_a_step_runs_on_until_its_own_code_or_data_changes(report, tmp_path, environment):
    code = (
        WAITING.replace("FOLDER", repr(str(tmp_path)))
        + f"""
print("Imported.", flush=True)

@step
def slow():
    return wait("old " + open({str(report.root / "data.txt")!r}).read())

@step
def other():
    return "one"
"""
    )
    report.make("{{ slow }} {{ other }}.", code, TYPST).write("data.txt", "a")
    with previewing(report, env=environment) as preview:
        preview.until(lambda: len(starts(tmp_path)) == 1)
        report.edit("demo.py", '"old "', '"new "')
        preview.until(lambda: len(starts(tmp_path)) == 2)
        report.write("data.txt", "b")
        preview.until(lambda: len(starts(tmp_path)) == 3)
        until(lambda: all(map(has_ended, starts(tmp_path)[:2])))

        report.edit("demo.md", "{{ slow }}", "Prose: {{ slow }}")
        report.edit("demo.py", 'return "one"', 'return "two')
        preview.until(lambda: preview.status()["faults"])
        imports = preview.log().count("Imported.")
        report.edit("demo.py", 'return "two', 'return "two"')
        preview.until(lambda: preview.log().count("Imported.") > imports)  # by the process that judges the save
        time.sleep(1)
        (tmp_path / "gate").touch()
        preview.shows("Prose: new b two.")
        assert len(starts(tmp_path)) == 3


def test_an_endless_cell_ends_when_it_is_mended(report, tmp_path, environment):
    """Until then it runs on, and new prose shows beside it."""
    cells = [WAITING.replace("FOLDER", repr(str(tmp_path))), "print(wait('never'))"]
    report.write("a.qmd", "Words.\n\n" + "".join(f"```{{python}}\n{cell}\n```\n\n" for cell in cells))
    with running(
        report, "preview", report.root / "a.qmd", "--no-browser", "--engine", "typst", env=environment
    ) as preview:
        preview.until(lambda: starts(tmp_path))
        report.edit("a.qmd", "Words.", "Newer\nwords.")
        preview.shows("Newer")
        assert len(starts(tmp_path)) == 1 and not has_ended(starts(tmp_path)[0])
        report.edit("a.qmd", "print(wait('never'))", "print('men' + 'ded')")
        preview.shows("mended")
        until(lambda: has_ended(starts(tmp_path)[0]))


def test_a_fault_or_a_new_value_in_the_prose_shows_while_cells_run(report, tmp_path):
    report.make("Words.", "@step\ndef other():\n    return 'Another value'", TYPST)
    report.edit("report.toml", '["demo"]', '["demo", "a.qmd"]')
    cells = [WAITING.replace("FOLDER", repr(str(tmp_path))), "print(wait('never'))"]
    report.write("a.qmd", "".join(f"```{{python}}\n{cell}\n```\n\n" for cell in cells))
    with running(report, "preview", report.root, "--no-browser") as preview:
        preview.until(lambda: starts(tmp_path))
        report.edit("demo.md", "Words.", "{{ othr }}")
        preview.until(lambda: "othr" in str(preview.status()["faults"]))
        report.edit("demo.md", "othr", "other")
        preview.shows("Another value")
        preview.until(lambda: not preview.status()["faults"])
        assert len(starts(tmp_path)) == 1 and not has_ended(starts(tmp_path)[0])


def test_weasyprint_is_started_anew_and_leaves_no_folder_if_it_is_killed(report, tmp_path):
    def printers():
        family = [one for one in psutil.Process().children(recursive=True) if not has_ended(one.pid)]
        ours = [one for one in family if one.environ().get("TMPDIR", "").startswith(str(temporary))]
        return [one for one in ours if "weasyprint_layout" in one.cmdline()[-1]]

    (temporary := tmp_path / "temporary").mkdir()
    with running(report.make("Words."), "build", report.root, "--watch", env={"TMPDIR": str(temporary)}) as watch:
        watch.settle()
        report.edit("demo.md", "Words.", "More words.")  # for a process that stays
        watch.until(lambda: watch.builds() == 2)
        killed = printers()
        assert killed
        for process in killed:
            assert "hwlab-checkpoints-" in process.environ()["TMPDIR"]
            process.kill()
        until(lambda: all(has_ended(process.pid) for process in killed))
        report.edit("demo.md", "More", "Other")
        watch.until(lambda: watch.builds() == 3)
        assert "Other words." in report.text()


def test_typst_leaves_no_folder_if_the_preview_ends_while_it_works(report, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    report.make(FILLER * 5, toml=TYPST)
    with running(report, "build", report.root, "--watch", env={"TMPDIR": str(temporary)}) as watch:

        def is_at_work():
            if watch.is_idle():  # it was too quick for us
                report.write("demo.md", f"{FILLER * 5}{watch.builds()}")
            return any("report.typ" in names for _, _, names in os.walk(temporary))

        watch.until(is_at_work)
    assert not list(temporary.glob("hwlab-*"))


def test_an_endless_import_ends_when_it_is_mended(report, tmp_path):
    report.make("Mended.", WAITING.replace("FOLDER", repr(str(tmp_path))) + "wait(0)", TYPST)
    with running(report, "build", report.root, "--watch") as watch:
        watch.until(lambda: starts(tmp_path))
        report.edit("demo.py", "wait(0)", "")
        watch.settle()
        assert "Mended." in report.text()


def test_a_preview_that_is_killed_takes_its_run_along(report, tmp_path):
    """The second time, its temporary folder is too deep for the fork server's socket."""
    (deep := tmp_path / ("deep" * 30)).mkdir()
    report.make("{{ slow }}", WAITING.replace("FOLDER", repr(str(tmp_path))) + "@step\ndef slow():\n    wait(0)", TYPST)
    for count, folder in enumerate((tmp_path, deep), 1):
        with running(report, "build", report.root, "--watch", env={"TMPDIR": str(folder)}) as watch:
            watch.until(lambda count=count: len(starts(tmp_path)) == count)
            family = psutil.Process(watch.process.pid).children(recursive=True)
            watch.process.kill()
            until(lambda family=family: all(has_ended(member.pid) for member in family))


def test_what_a_run_writes_starts_no_other(report):
    code = """
    @step
    def fails():
        import pathlib, time
        folder = pathlib.Path(__file__).with_name("runs")
        folder.mkdir(exist_ok=True)
        (folder / f"{time.time_ns()}.txt").write_text("A run.")
        (folder / "scratch").write_text("")
        (folder / "scratch").unlink()
        raise ValueError("It fails, so nothing is stored.")
    """
    with running(report.make("{{ fails }}", code, TYPST), "build", report.root, "--watch") as watch:
        watch.settle()
        time.sleep(1)
        report.edit("demo.py", "It fails", "It still fails")
        watch.until(lambda: "It still fails" in watch.log())
        watch.settle()
        time.sleep(1)
        assert len(list((report.root / "runs").iterdir())) == watch.builds() == 2
