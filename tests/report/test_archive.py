"""code.zip holds all the code that ran, and names the libraries that it needs."""

import io
import zipfile
from importlib import metadata

from hwlab.report.console import Console
from hwlab.report.experiments.notes import notes_on
from hwlab.report.experiments.running import run_sections
from hwlab.report.outputs.archive import code_needs, make_archive
from steps_only import Steps

CODE = """
import runpy
sys.path.insert(0, str(HERE.parent / "src"))
import helper
@step
def value():
    sys.path.append(str(HERE.parent / "more"))
    import late
    return helper.X + late.X + runpy.run_path(str(HERE.parent / "train-1.py"))["X"]
"""


def unpack(steps, folder):
    with steps.opened() as experiments:
        run_sections(experiments, experiments.sections, lambda: None, Console())
        zipfile.ZipFile(
            io.BytesIO(
                make_archive(
                    experiments.project, experiments.options, experiments.sections, code_needs(experiments, [])
                )
            )
        ).extractall(folder)
        return list(map(str, notes_on(experiments)))


def test_code_from_anywhere_goes_with_it(tmp_path):
    steps = Steps(tmp_path / "work/mine").make(CODE).write("../src/helper.py", "X = 1")
    unpack(steps.write("../more/late.py", "X = 20").write("../train-1.py", "X = 300"), tmp_path / "there")
    assert Steps(tmp_path / "there/report").values()["value"] == 321
    assert not (tmp_path / "there/requirements.txt").exists()


def test_other_libraries_are_listed_with_their_versions_and_unlisted_data_is_named(tmp_path):
    code = """
    def never_called():
        import pypdf
    @step
    def table():
        return pd.read_csv(HERE / "private.csv")
    """
    steps = Steps(tmp_path / "mine").make(code).write("private.csv", "a,b\n1,2\n2,1")
    notes = unpack(steps.write("requirements.txt", "pytest>=1\nnot-installed==1  # why\n"), there := tmp_path / "there")
    lines = (there / "requirements.txt").read_text().splitlines()
    assert {f"{name}=={metadata.version(name)}" for name in ("pypdf", "pytest", "pluggy")} <= set(lines)
    assert not any(line.startswith(("numpy", "pandas")) for line in lines)
    assert (there / "report/requirements.txt").read_text().startswith("pytest>=1")
    assert "requirements.txt lists not-installed, which is not installed" in notes
    assert "private.csv" in (there / "README.md").read_text() and not (there / "report/private.csv").exists()
