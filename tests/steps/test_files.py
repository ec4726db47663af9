"""Files that steps write, and files that compiled code or another program opens."""

import os
import py_compile
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib.util import cache_from_source, find_spec

import pytest

from hwlab.errors import BuildError
from hwlab.steps.tracing import scan
from programs import NATIVE
from steps_only import Steps

needs_shell = pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
SIZES = "[settings]\nn = 1000\n[quick]\nn = 10"


@pytest.fixture
def steps(tmp_path, monkeypatch):
    steps = Steps(tmp_path.resolve() / "répört [1]").write("native.py", NATIVE)
    monkeypatch.chdir(steps.root)
    return steps


def text(steps, name):
    return (steps.root / name).read_text().strip()


def rebuild(steps, **changes):
    """After an edit that reaches no step, and which the ledger cannot pass over."""
    with (steps.root / "demo.py").open("a") as file:
        file.write("\n# a comment\n")
    ran = steps.write("demo.md", str(os.urandom(8))).build(**changes)
    assert changes or steps.is_up_to_date()
    return ran


WRITERS = {
    "Python": "Path('x.txt').write_text(str(value))",
    "C": "import native; native.save('x.txt', value)",
    "C, by a computed name": "import native; native.save(chr(120) + chr(46) + 'txt', value)",
    "C, and renamed": "import native; native.save('part', value); os.replace('part', 'x.txt')",
    "a shell": "os.system(f'echo {value} > x.txt')",
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_a_file_that_a_step_writes_agrees_with_the_page(steps, write):
    code = f"@step\ndef writer(n, seed):\n    value = n + seed\n    {write}\n    return value\n"
    steps.make(code + "@step\ndef apart():\n    return 1", SIZES).build()
    full = str(steps["writer"])
    assert text(steps, "x.txt") == full and rebuild(steps) == set()
    for draft in ({"quick": True}, {"seed": 5}):
        steps.values(**draft)
        assert steps.reasons() == ["the file x.txt changed (writer)"]
        assert steps.build() == {"writer"} and text(steps, "x.txt") == full
    steps.build(repeat=2)
    assert text(steps, "x.txt") == full and rebuild(steps, repeat=2) == set()
    steps.edit("demo.py", "n + seed", "n - seed").build()
    assert steps.edit("demo.py", "n - seed", "n + seed").build() == {"writer"} and text(steps, "x.txt") == full
    (steps.root / "x.txt").unlink()
    assert steps.build() == {"writer"} and text(steps, "x.txt") == full and rebuild(steps) == set()


@pytest.mark.parametrize("read", ["Path('x.txt').read_text()", "native.load('x.txt')"])
def test_a_reader_gets_the_file_of_its_own_sizes_and_seed(steps, read):
    code = f"""
    import native
    @step
    def writer(n, seed):
        os.system(f"echo {{n}} {{seed}} > x.txt")
    @step
    def between(writer):
        pass
    @step
    def reader(between):
        return {read}.split()
    """
    steps.make(code, SIZES).build()
    assert steps.values(quick=True)["reader"][0] == "10"
    assert steps.build() == {"writer"} and steps["reader"][0] == "1000"
    with steps.opened(repeat=3) as experiments:
        steps.run(experiments)
        seeds = [experiments.values({"reader"}, plan)["reader"][1] for plan in experiments.plans]
    assert len(set(seeds)) == 3 and text(steps, "x.txt").split() == steps["reader"] == ["1000", seeds[0]]


def test_a_file_that_only_a_draft_left_is_refused(steps):
    code = """
    @step
    def writer(n):
        Path(f"run-{n}.csv").write_text("")
    @step
    def reader(writer):
        return [path.read_text() for path in Path().glob("run-*.csv")]
    """
    steps.make(code, SIZES).values(quick=True)
    with pytest.raises(BuildError, match=r"'reader' reads run-10.csv, which 'writer' left in a draft.*delete that"):
        steps.build()
    (steps.root / "run-10.csv").unlink()
    assert steps.build() == {"reader"} and steps["reader"] == [""]


FETCHES = {
    "a copy": "shutil.copy('../far.txt', 'data.txt')",
    "a download": "urlretrieve((HERE.parent / 'far.txt').as_uri(), 'part'); os.replace('part', 'data.txt')",
    "an archive": "shutil.unpack_archive('../far.zip')",
    "a tool": "os.system('mkdir -p other && cp ../far.txt data.txt')",
}


@pytest.mark.parametrize("fetch", FETCHES.values(), ids=FETCHES)
def test_what_a_draft_has_cached_is_refused_unless_it_was_only_fetched(steps, fetch):
    code = f"""
    import shutil
    from urllib.request import urlretrieve
    @step
    def cached(n):
        if not os.path.exists("data.txt"):
            {fetch}
        if not os.path.exists("features.txt"):
            Path("features.txt").write_text(str(n))
        return int(Path("features.txt").read_text()) + int(Path("data.txt").read_text())
    """
    steps.make(code, SIZES).write("../far.txt", "1").write("../packed/data.txt", "1")
    shutil.make_archive("../far", "zip", "../packed")
    steps.values(quick=True)
    with pytest.raises(BuildError, match=r"^demo.py:\d+: the step 'cached' reads features.txt, which[^\n]*$"):
        steps.build()
    (steps.root / "features.txt").unlink()
    assert steps.build() == {"cached"} and steps["cached"] == 1001


CARRIERS = {
    "a log that another step reads": """
    @step
    def writer(n):
        import shutil
        shutil.copy(HERE / "report.toml", "settings.txt")
        with open("x.txt", "a") as file:
            print(n, file=file)
    @step
    def total(writer):
        return sum(map(int, Path("x.txt").read_text().split()))
    """,
    "a log that is read back": """
    @step
    def total(n):
        with open("x.txt", "a") as file:
            print(n, file=file)
        return sum(map(int, Path("x.txt").read_text().split()))
    """,
    "a checkpoint": """
    @step
    def total(n):
        done = int(Path("x.txt").read_text()) if os.path.exists("x.txt") else 0
        Path("x.txt").write_text(str(done + n))
        return done + n
    """,
    "a checkpoint beside a copy": """
    @step
    def total(n):
        import shutil
        shutil.copy(HERE / "report.toml", "settings.txt")
        if not os.path.exists("x.txt"):
            Path("part").write_text(str(n))
            os.replace("part", "x.txt")
        return int(Path("x.txt").read_text())
    """,
    "a copy of a checkpoint": """
    @step
    def total(n):
        import shutil
        if not os.path.exists("x.txt"):
            Path("part").write_text(str(n))
            shutil.copy("part", "x.txt")
        return int(Path("x.txt").read_text())
    """,
    "compiled code beside a tool that fetches": """
    @step
    def total(n):
        import native
        os.system("cp report.toml settings.txt")
        if not os.path.exists("x.txt"):
            native.save("x.txt", n)
        return int(Path("x.txt").read_text())
    """,
    "an archive of its own": """
    @step
    def total(n):
        import zipfile
        if not os.path.exists("x.txt"):
            with zipfile.ZipFile("x.txt", "w") as archive:
                archive.writestr("n", str(n))
        return int(zipfile.ZipFile("x.txt").read("n"))
    """,
    "a+, read back": """
    @step
    def total(n):
        with open("x.txt", "a+") as file:
            print(n, file=file)
            file.seek(0)
            return sum(map(int, file))
    """,
    "SQLite": """
    @step
    def total(n):
        import sqlite3
        pd.DataFrame({"n": [n]}).to_sql("runs", database := sqlite3.connect("x.txt"), if_exists="append")
        database.execute("drop table if exists other")
        return database.execute("select sum(n) from runs").fetchone()[0]
    """,
    "HDF5": """
    @step
    def total(n):
        import h5py
        with h5py.File("x.txt", "a") as file:
            file[str(len(file))] = n
            return int(sum(run[()] for run in file.values()))
    """,
}


@pytest.mark.parametrize("code", CARRIERS.values(), ids=CARRIERS)
def test_a_submission_does_not_carry_on_from_a_draft(steps, code):
    if "h5py" in code:
        pytest.importorskip("h5py")
    steps.make(code, SIZES).values(quick=True)
    for _ in range(2):
        with pytest.raises(BuildError, match=r"'total' reads x.txt, which '\w+' left in a draft"):
            steps.build()
    (steps.root / "x.txt").unlink()
    assert steps.build() and steps["total"] == 1000 and rebuild(steps) == set()


def test_a_database_that_is_begun_anew_and_a_log_that_is_never_read_may_follow_a_draft(steps):
    code = CARRIERS["SQLite"].replace("import sqlite3", "import sqlite3; Path('x.txt').unlink(missing_ok=True)")
    code = code.replace('"append")', '"append"); print(n, file=open("log.txt", "a+"))')
    steps.make(code, SIZES).values(quick=True)
    assert steps.build() == {"total"} and steps["total"] == 1000 and rebuild(steps) == set()


def test_a_log_that_is_begun_anew_holds_nothing_of_a_draft(steps):
    code = """
    @step
    def total(n):
        Path("x.txt").write_text("0")
        with open("x.txt", "a") as file:
            print("", n, file=file)
        return sum(map(int, Path("x.txt").read_text().split()))
    """
    steps.make(code, SIZES).values(quick=True)
    assert steps.build() == {"total"} and steps["total"] == 1000


def test_what_a_draft_left_in_the_cache_of_a_library_may_stay(steps):
    code = """
    @step
    def value(n):
        if not (kernel := HERE.parent / ".cache" / "kernel").exists():
            kernel.write_text("compiled")
        return kernel.read_text()
    """
    steps.make(code, SIZES).write("../.cache/other", "").values(quick=True)
    assert steps.build() == {"value"}


def test_data_that_is_written_back_unchanged_reruns_nothing(steps):
    code = "@step\ndef clean(n):\n    Path('d.txt').write_text(Path('d.txt').read_text().strip())"
    steps.make(code, SIZES).write("d.txt", "1").values(quick=True)
    assert steps.build() == {"clean"} and rebuild(steps) == set()
    assert steps.write("d.txt", "2").build() == {"clean"}


@needs_shell
def test_a_look_around_the_machine_depends_on_no_stray_file(steps, monkeypatch):
    code = """
    import subprocess
    @step
    def look():
        command = "bash --version | grep -i gnu; ls -l data"
        return subprocess.check_output(command, shell=True, env=os.environ.copy())
    """
    monkeypatch.delenv("KMP_DUPLICATE_LIB_OK", raising=False)
    steps.make(code).write("data/a.csv", "").build()
    monkeypatch.setenv("KMP_DUPLICATE_LIB_OK", "True")
    monkeypatch.setenv("OLDPWD", "elsewhere")
    assert steps.write("notes.txt", "").is_up_to_date()
    assert steps.write("data/b.csv", "").build() == {"look"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_listing_of_the_systems_folders_reads_none_of_their_files(steps):
    steps.make("import native\n@step\ndef look():\n    return native.load('x'), 'self' in os.listdir('/proc')").build()
    assert steps["look"] == (None, True) and rebuild(steps) == set()


def test_the_bytecode_of_a_library_is_used_wherever_it_is_kept(steps, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "pycache_prefix", str(tmp_path / "bytecode"))
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    (other := tmp_path / "other.py").write_text("KEPT = True")
    kept = cache_from_source(find_spec("colorsys").origin)
    py_compile.compile(other, kept, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", sys.pycache_prefix)
    steps.make("@step\ndef value():\n    import colorsys\n    return colorsys.KEPT").build()
    assert steps["value"] is True


def test_items_that_write_side_by_side_each_renew_their_files_once(steps, capsys):
    code = """
    import native, time
    @step(each="width")
    def items(width, n):
        for epoch in range(3):
            native.save(f"{width}.bin", n + epoch)
            time.sleep(width / 50)
    """
    steps.make(code, SIZES.replace("[quick]", "width = [1, 2, 3]\n[quick]")).build(jobs=2)
    assert rebuild(steps) == set()
    steps.values(quick=True, jobs=2)
    capsys.readouterr()
    assert len(steps.build(jobs=2)) == 3 and capsys.readouterr().out.count(" ran ") == 1
    assert [text(steps, f"{width}.bin") for width in (1, 2, 3)] == ["1002"] * 3 and rebuild(steps) == set()


@needs_shell
def test_logs_scratch_files_and_shared_names_rerun_nothing(steps):
    code = """
    import logging, shutil, subprocess, tempfile
    LOG = open("top.txt", "a")
    def work(name):
        print(name, file=LOG, flush=True)
        with open("history.csv", "a") as file:
            file.write(name)
        subprocess.run(f"bash -c 'date >> shell.txt'", shell=True)
        Path(tempfile.mkdtemp(dir=HERE.parent), "scratch").write_text(name)
    @step
    def first(n):
        work("first")
        os.makedirs("gone", exist_ok=True)
        Path("gone/a").write_text("1")
    @step
    def second(n):
        work("second")
        shutil.rmtree("gone", ignore_errors=True)
    @step(each="width")
    def items(width):
        Path("checkpoint").write_text(str(width))
    """
    steps.make(code, SIZES.replace("[quick]", "width = [1, 2, 3]\n[quick]")).build(jobs=2)
    assert rebuild(steps) == set()
    for name in ("history.csv", "shell.txt", "top.txt"):
        steps.write(name, text(steps, name) + "more")
    for scratch in steps.root.parent.glob("tmp*"):
        shutil.rmtree(scratch)
    assert rebuild(steps) == set()


def test_a_folder_that_the_code_made_is_watched(steps):
    code = """
    import glob, shutil
    @step
    def runs():
        os.makedirs("runs", exist_ok=True)
        return len(glob.glob("runs/*.csv"))
    @step
    def fetched():
        os.makedirs("data", exist_ok=True)
        if not os.path.exists("data/d.txt"):
            shutil.copy2("../d.txt", "data")
        return Path("data/d.txt").read_text()
    """
    steps.make(code).write("../d.txt", "1").build()
    assert rebuild(steps) == set()
    assert steps.write("runs/a.csv", "").build() == {"runs"} and steps["runs"] == 1
    assert steps.write("data/d.txt", "2").build() == {"fetched"} and steps["fetched"] == "2"


@needs_shell
@pytest.mark.parametrize("write", ["Path('util.py').write_text('X = 1')", "os.system('echo X = 1 > util.py')"])
def test_a_module_that_a_step_writes_is_imported_as_it_wrote_it(steps, write):
    steps.make(f"@step\ndef value():\n    {write}\n    import util\n    return util.X").build()
    assert steps["value"] == 1 and rebuild(steps) == set()
    assert steps.edit("demo.py", "X = 1", "X = 2").values()["value"] == 2 and rebuild(steps) == set()
    shutil.rmtree(steps.out)
    assert steps.edit("demo.py", "X = 2", "X = 3").values()["value"] == 3


def test_a_copy_that_opens_nothing_is_watched(steps):
    code = "@step\ndef copied():\n    sys.audit('_winapi.CopyFile2', 'a.txt', 'b.txt', 0)  # as on Windows"
    steps.make(code).write("a.txt", "1").build()
    assert steps.write("a.txt", "2").build() == {"copied"}


READERS = """
import native
TOP = native.load(HERE / "top.bin")
@step
def top():
    return TOP
@step
def plain():
    return native.load("plain.bin")
@step
def above():
    return native.load(HERE.parent / "common" / "above.bin")
@step
def computed():
    return native.load("frames/%03d.bin" % 1)
@step
def setting(picture):
    return native.load(picture)
@step
def variable():
    return native.load(os.environ["PICTURE"])
@step
def listed():
    return [native.load(entry.path) for entry in os.scandir("".join("images"))]
@step
def indexed():
    return native.load(pd.read_csv("index.csv").file[0])
@step
def configured():
    return native.load(Path(Path("folder.cfg").read_text(), "a.bin"))
@step
def chosen():
    return pd.DataFrame({"file": [".".join("cb")]})
@step
def handed(chosen):
    return native.load(chosen.file[0])
@step
def optional():
    return native.load("optional.bin")
"""


def test_what_compiled_code_may_read_is_watched_and_no_more(steps, monkeypatch):
    files = {"plain": "plain.bin", "above": "../common/above.bin", "computed": "frames/001.bin"}
    files |= {
        "setting": "s.bin",
        "variable": "a-secret-name",
        "listed": "images/a",
        "indexed": "i.bin",
        "handed": "c.b",
    }
    files |= {"configured": "deep/a.bin"}
    monkeypatch.setenv("PICTURE", "a-secret-name")
    steps.make(READERS, "[settings]\npicture = 's.bin'").write("index.csv", "file\ni.bin").write("folder.cfg", "deep")
    for name in (*files.values(), "top.bin"):
        steps.write(name, "1")
    steps.build()
    assert steps.write("stray.bin", "").write("frames/notes.txt", "").is_up_to_date() and rebuild(steps) == set()
    assert not any(b"a-secret-name" in path.read_bytes() for path in steps.out.rglob("*") if path.is_file())
    for step, name in (files | {"optional": "optional.bin"}).items():
        assert steps.write(name, "2").build() == {step} and steps[step] in ("2", ["2"])
    assert "top" in steps.write("top.bin", "2").build() and steps["top"] == "2"


def test_the_readers_of_real_libraries_are_watched(steps):
    cv2, h5py = pytest.importorskip("cv2"), pytest.importorskip("h5py")
    if not (find_spec("duckdb") and find_spec("polars")):
        pytest.skip("needs duckdb and polars")
    import numpy as np

    code = """
    @step
    def image():
        import cv2
        return int(cv2.imread("a.png").max())
    @step
    def pattern():
        import polars
        return polars.read_csv("runs/*.csv")["x"].max()
    @step
    def lazy():
        import polars
        return polars.scan_csv("d.csv")
    @step
    def collected(lazy):
        return lazy.collect()["x"].max()
    @step
    def query():
        import duckdb
        return duckdb.sql("select max(x) from 'd.csv'").fetchall()[0][0]
    @step
    def attached():
        import sqlite3
        (database := sqlite3.connect(":memory:")).execute("attach 'runs.db' as runs")
        return database.execute("pragma runs.user_version").fetchone()[0]
    @step
    def mapped():
        return int(np.memmap("m.bin", np.uint8)[0])
    @step
    def stored(n):
        import h5py
        with h5py.File("out.h5", "w") as file:
            file["n"] = n
    """
    steps.make(code, SIZES)
    for number in (1, 2):
        cv2.imwrite("a.png", np.full((1, 1), number, np.uint8))
        steps.write(f"runs/{number}.csv", f"x\n{number}").write("d.csv", f"x\n{number}").write("m.bin", chr(number))
        with closing(sqlite3.connect("runs.db")) as database:
            database.execute(f"pragma user_version = {number}")
        steps.build()
        assert {steps[name] for name in ("image", "pattern", "collected", "query", "attached", "mapped")} == {number}
    assert steps.values(quick=True) and steps.build() == {"stored"} and rebuild(steps) == set()
    with h5py.File("out.h5") as file:
        assert file["n"][()] == 1000


@needs_shell
def test_what_another_program_may_read_is_watched(steps, monkeypatch):
    code = """
    import subprocess
    @step
    def script():
        return subprocess.check_output(["bash", "run.sh"], text=True).split()
    @step
    def python():
        return subprocess.check_output([sys.executable, "train.py"], text=True).strip()
    @step
    def plot(script):
        Path("plot.txt").write_text("one")
    """
    monkeypatch.setenv("RATE", "1")
    steps.make(code).write("run.sh", "cat $(echo d).csv ../far.csv .hidden; echo $RATE").write("d.csv", "1\n")
    steps.write("train.py", "import native\nprint(native.load('t.bin'))").write("t.bin", "1")
    steps.write("../far.csv", "1\n").write(".hidden", "1\n").build()
    assert rebuild(steps) == set()
    assert steps.edit("demo.py", '"one"', '"two"').build() == {"plot"} and rebuild(steps) == set()
    assert steps.write("d.csv", "2\n").build() == {"script", "plot"}
    assert steps.write("../far.csv", "2\n").build() == {"script", "plot"}
    assert steps.write(".hidden", "2\n").build() == {"script", "plot"}
    monkeypatch.setenv("RATE", "2")
    assert steps.build() == {"script", "plot"} and steps["script"] == ["2"] * 4
    assert steps.write("new.csv", "").build() == {"script"}
    assert steps.write("t.bin", "2").build() == {"script", "python"} and steps["python"] == "2"


def test_data_that_is_saved_while_compiled_code_reads_it_is_not_taken_for_an_output(steps):
    code = """
    import native
    @step
    def value():
        found = native.load("d.bin")
        if found == "1":  # as the author might
            native.save("d.bin", 2)
        return found
    """
    steps.make(code).write("d.bin", "1").build()
    assert steps.build() == {"value"} and steps["value"] == "2" and rebuild(steps) == set()


def test_a_file_that_outlived_the_store_is_found_to_be_an_output_though_another_step_reads_it(steps):
    code = """
    import native
    @step
    def writer():
        native.save("d.bin", os.urandom(8).hex())
    @step
    def reader(writer):
        return native.load("d.bin")
    """
    steps.make(code).write("d.bin", "old").build()
    steps.build()
    assert rebuild(steps) == set()


@needs_shell
@pytest.mark.parametrize(
    "code", ["@step\ndef value():\n    return {}", "TOP = {}\n@step\ndef value():\n    return TOP"]
)
def test_a_program_in_a_folder_too_large_to_scan_runs_in_each_build(steps, monkeypatch, code):
    monkeypatch.setattr(scan, "FOLDER_BOUND", 10)
    for number in range(20):
        steps.write(f"photos/{number}.jpg", "")
    steps.make(code.format("os.popen('bash run.sh').read()") + "\n@step\ndef apart():\n    pass")
    steps.write("run.sh", "cat $(echo gpj.9/sotohp | rev)").build()
    assert any("too many files" in note for note in steps.notes)
    assert steps.write("photos/9.jpg", "new").build() == {"value"} and steps["value"] == "new"


SETS = "TOP = list(set('abcdefgh'))\n@step\ndef order():\n    return TOP, list(set('ijklmnop'))"


def test_two_clean_builds_walk_a_set_alike(steps):
    steps.make("").write("demo.py", f"from hwlab import step\n{SETS}").write("demo.md", "{{ order }}")
    in_process = "import sys; from hwlab import cli; cli.main(sys.argv[1:])"
    orders = []
    for seed, start in (("1", ["-m", "hwlab"]), ("2", ["-c", in_process])):
        shutil.rmtree(steps.out, ignore_errors=True)
        command = [sys.executable, *start, "build", steps.root, "--engine", "typst"]
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, check=True)
        orders.append(steps["order"])
    assert orders[0] == orders[1]
