"""A seeded generator of programs and of edits to them. `python tests/support/programs.py 1000` checks that many edits.

A program is a few pieces, spread over two sections. A piece is one way in which a value can depend on something. In
its text, `$` stands for the piece's number, and `<a>` or `<b>` for a number that an edit changes.
"""

import contextlib
import io
import os
import random
import re
import shutil
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

from hwlab.hashing import restart_unless_fixed
from steps_only import Steps


@dataclass
class Piece:
    value: str  # an expression
    top: str = ""  # top-level statements, in the step's section
    apart: str = ""  # top-level statements, in either section
    files: dict[str, str] = field(default_factory=dict)
    settings: str = ""
    takes: str = ""
    variable: str = ""


# A library that hwlab does not know, whose calls raise no audit event.
NATIVE = """
import ctypes, os
C = ctypes.CDLL("msvcrt" if os.name == "nt" else None)
C.fopen.restype = ctypes.c_void_p
def load(path):
    if not (file := ctypes.c_void_p(C.fopen(str(path).encode(), b"rb"))):
        return None
    C.fread(data := ctypes.create_string_buffer(99), 1, 98, file)
    C.fclose(file)
    return data.value.decode()
def save(path, value):
    C.fputs(str(value).encode(), file := ctypes.c_void_p(C.fopen(str(path).encode(), b"wb")))
    C.fclose(file)
"""

PIECES = {
    "constant": Piece("f$(2)", "K$ = <a>\ndef f$(x, shift=<b>):\n    return x * K$ + shift"),
    "module": Piece(
        "m$.f()",
        "import m$",
        files={"m$.py": "from d$ import g\ndef f():\n    return g() + <a>", "d$.py": "def g():\n    return <b>"},
    ),
    "late import": Piece("f$()", "def f$():\n    from m$ import X\n    return X", files={"m$.py": "X = <a>"}),
    "sys.path": Piece(
        "m$.X", "sys.path.insert(0, str(HERE.parent / 'src'))\nimport m$", files={"../src/m$.py": "X = <a>"}
    ),
    "sys.path in a step": Piece(
        "f$()",
        "def f$():\n    sys.path.append(str(HERE.parent / 'lib$'))\n    import m$\n    return m$.X",
        files={"../lib$/m$.py": "from d$ import Y\nX = Y + <a>", "../lib$/d$.py": "Y = <b>"},
    ),
    "computed import": Piece("importlib.import_module('m' + '$').X", "import importlib", files={"m$.py": "X = <a>"}),
    "run_path": Piece(
        "runpy.run_path(str(HERE / 'run-$.py'))['X']",
        "import runpy",
        "import d$",
        {"run-$.py": "import d$\nX = d$.Y + <a>", "d$.py": "Y = <b>"},
    ),
    "run_path on import": Piece(
        "S$['X']",
        "import runpy\nS$ = runpy.run_path(str(HERE / 'run-$.py'))",
        "import d$",
        {"run-$.py": "import d$\nX = d$.Y + <a>", "d$.py": "Y = <b>"},
    ),
    "module from a file": Piece(
        "f$().X",
        "import importlib.util\ndef f$():\n    spec = importlib.util.spec_from_file_location('x', HERE / 'x-$.py')\n"
        "    spec.loader.exec_module(found := importlib.util.module_from_spec(spec))\n    return found",
        files={"x-$.py": "X = <a>"},
    ),
    "star import": Piece("f$()", "from m$ import *", files={"m$.py": "def f$():\n    return <a>"}),
    "name in a text": Piece("[getattr(m$, 'X'), globals()['K$']]", "import m$\nK$ = <a>", files={"m$.py": "X = <b>"}),
    "optional module": Piece(
        "[n for n in range(100, 104) if importlib.util.find_spec(f'm$_{n}')]",
        "import importlib.util",
        files={"m$_<a>.py": ""},
    ),
    "package data": Piece(
        "[pkgutil.get_data('p$', 'a.txt'), importlib.resources.files('p$').joinpath('b.txt').read_text()]",
        "import importlib.resources, pkgutil",
        files={"p$/__init__.py": "", "p$/a.txt": "<a>", "p$/b.txt": "<b>"},
    ),
    "quoted annotation": Piece(
        "typing.get_type_hints(f$)['x'].size", "import typing\nclass C$:\n    size = <a>\ndef f$(x: 'C$'): pass"
    ),
    "defaultdict": Piece("list(D$)", "import collections\nD$ = collections.defaultdict(int)\nA$ = D$[<a>]"),
    "line of a file": Piece("linecache.getline(str(HERE / 'd$.txt'), 1)", "import linecache", files={"d$.txt": "<a>"}),
    "exec": Piece("X$", "exec((HERE / 'x$.txt').read_text())", files={"x$.txt": "X$ = <a>"}),
    "query": Piece("len(pd.DataFrame({'x': range(1000)}).query('x < @C$'))", "C$ = <a>"),
    "query from a setting": Piece(
        "len(pd.DataFrame({'x': range(1000)}).query(q$))", "C$ = <a>", settings="q$ = 'x < @C$'", takes="q$"
    ),
    "pd.eval": Piece("int(pd.eval('C$ * 2'))", "C$ = <a>"),
    "global draws": Piece(
        "T$.tolist()", "A$ = np.random.rand(<a>)\nT$ = np.random.rand(2)", "B$ = np.random.rand(<b>)"
    ),
    "hidden draws": Piece(
        "T$",
        "import random\nA$ = pd.Series(range(9)).sample(<a>, replace=True)\n"
        "B$ = random.choices([1], k=<b>)\nT$ = [np.random.rand(), random.random()]",
    ),
    "shared generator": Piece(
        "T$",
        "from m$ import RNG as R$\nT$ = R$.random()",
        "import m$\nA$ = m$.RNG.random(<a>)",
        {"m$.py": "import numpy\nRNG = numpy.random.default_rng(<b>)"},
    ),
    "iterator": Piece("T$", "I$ = iter(range(9999))\nA$ = [next(I$) for _ in range(<a>)]\nT$ = next(I$)"),
    "subclass hook": Piece(
        "sum(kind.size for kind in m$.ALL.values())",
        "import m$",
        "import m$\nclass A$(m$.Base):\n    size = <a>",
        {"m$.py": "ALL = {}\nclass Base:\n    def __init_subclass__(cls):\n        ALL[cls.__name__] = cls"},
    ),
    "metaclass": Piece(
        "M$.sizes",
        "class M$(type):\n    sizes = []\n    def __init__(cls, *_):\n        M$.sizes.append(cls.size)\n"
        "class B$(metaclass=M$):\n    size = <a>\nclass C$(B$):\n    size = <b>",
    ),
    "__subclasses__": Piece(
        "[kind.size for kind in B$.__subclasses__()]", "class B$: pass\nclass C$(B$):\n    size = <a>"
    ),
    "registering call": Piece(
        "m$.ALL",
        "import m$",
        "from m$ import register as r$\nsmall$ = r$('small', <a>)",
        {"m$.py": "ALL = {}\ndef register(name, size):\n    ALL[name] = size\n    return size"},
    ),
    "registering decorator": Piece(
        "[f() for f in m$.ALL]",
        "import m$",
        "import m$\n@m$.cache\ndef g$():\n    return <a>",
        {"m$.py": "ALL = []\ndef cache(f):\n    ALL.append(f)\n    return f"},
    ),
    "singledispatch": Piece(
        "m$.f(1)",
        "import m$",
        "import m$\n@m$.f.register\ndef g$(x: int):\n    return <a>",
        {"m$.py": "import functools\n@functools.singledispatch\ndef f(x):\n    return 0"},
    ),
    "class counter": Piece(
        "C$.total", "class C$:\n    total = 0\n    def __init__(self, n):\n        type(self).total += n\nA$ = C$(<a>)"
    ),
    "global statement": Piece(
        "m$.X",
        "import m$",
        "import m$\nA$ = m$.put(<a>)",
        {"m$.py": "X = 0\ndef put(x):\n    global X\n    X = x"},
    ),
    "mutable default": Piece("f$(0)", "def f$(x, seen=[]):\n    seen.append(x)\n    return seen\nA$ = len(f$(<a>))"),
    "default that draws": Piece(
        "T$", "R$ = np.random.default_rng(0)\ndef f$(x=R$.random(<a>)): pass\nT$ = R$.random()"
    ),
    "part of a table": Piece(
        "m$.T", "import m$", "import m$\nA$ = m$.T['a']\nA$.append(<a>)", {"m$.py": "T = {'a': [<b>]}"}
    ),
    "patched module": Piece("m$.f()", "import m$", "import m$\nm$.X = <a>", {"m$.py": "def f():\n    return X"}),
    "module __getattr__": Piece(
        "m$.x",
        "import m$",
        files={"m$.py": "def __getattr__(name):\n    if name == 'x':\n        return <a>\n    raise AttributeError"},
    ),
    "docstring": Piece("f$.__doc__", "def f$():\n    '<a>'"),
    "file on import": Piece("int(D$.x[0])", "D$ = pd.read_csv(HERE / 'd$.csv')", files={"d$.csv": "x\n<a>"}),
    "cached read": Piece(
        "f$()",
        "import functools\n@functools.cache\ndef f$():\n    return (HERE / 'd$.txt').read_text()\nA$ = f$()",
        files={"d$.txt": "<a>"},
    ),
    "file in a step": Piece("int(pd.read_csv(HERE / '../data/d$.csv').x[0])", files={"../data/d$.csv": "x\n<a>"}),
    "numpy file": Piece("float(np.loadtxt(HERE / 'd$.txt'))", files={"d$.txt": "<a>"}),
    "listing": Piece("sorted(path.name for path in HERE.glob('runs$/*.csv'))", files={"runs$/<a>.csv": ""}),
    "listing on import": Piece("N$", "N$ = os.listdir(HERE / 'runs$')", files={"runs$/<a>.csv": ""}),
    "existence": Piece("[n for n in range(100, 110) if (HERE / f'flag$-{n}').exists()]", files={"flag$-<a>": ""}),
    "variable": Piece("os.environ['RATE_$']", variable="<a>"),
    "variable on import": Piece("V$", "V$ = os.getenv('RATE_$')", variable="<a>"),
    "variable set elsewhere": Piece("os.environ['SET_$']", apart="A$ = os.environ.setdefault('SET_$', '<a>')"),
    "option left by a step": Piece(
        "repr(pd.Series([1 / 3]))", "@step\ndef before$():\n    pd.set_option('display.precision', <a> - 99)"
    ),
    "class state left by a step": Piece("C$.n", "class C$:\n    n = <b>\n@step\ndef before$():\n    C$.n = <a>"),
    "file left by a step": Piece(
        "(HERE / 'left$').read_text()", "@step\ndef before$():\n    (HERE / 'left$').write_text('<a>')", takes="before$"
    ),
    "method of a result": Piece(
        "made$.f()",
        "class C$:\n    def f(self):\n        return <a>\n@step\ndef made$():\n    return C$()",
        takes="made$",
    ),
    "lambda in a result": Piece(
        "made$()", "import m$\n@step\ndef made$():\n    return lambda: m$.X", files={"m$.py": "X = <a>"}, takes="made$"
    ),
    "unstored": Piece(
        "raw$",
        "@step(store=False)\ndef raw$():\n    return (HERE / 'd$.txt').read_text() + '<b>'",
        files={"d$.txt": "<a>"},
        takes="raw$",
    ),
    "sweep": Piece(
        "swept$",
        "@step(each='w$')\ndef swept$(w$):\n    return w$ + int((HERE / 'd$.txt').read_text())",
        files={"d$.txt": "<b>"},
        settings="w$ = [1, <a>]",
        takes="swept$",
    ),
    "file left by a shell": Piece(
        "(HERE / 'left$').read_text()",
        "@step\ndef before$():\n    os.system(f'echo <a> > \"{HERE}/left$\"')",
        takes="before$",
    ),
    "file left by C": Piece(
        "c$.load(HERE / 'left$.bin')",
        "import c$\n@step\ndef before$():\n    c$.save(HERE / 'left$.bin', <a>)",
        files={"c$.py": NATIVE},
        takes="before$",
    ),
    "file that no step reads": Piece("(HERE / 'left$').write_text('<a>') + <b>"),
    "folder that the code makes": Piece(
        "os.makedirs(HERE / 'runs$', exist_ok=True), os.listdir(HERE / 'runs$')", files={"runs$/<a>.csv": ""}
    ),
    "file read by C": Piece("c$.load(HERE / 'd$.bin')", "import c$", files={"c$.py": NATIVE, "d$.bin": "<a>"}),
    "file read by C on import": Piece(
        "T$", "import c$\nT$ = c$.load(f'{HERE}/d$.bin')", files={"c$.py": NATIVE, "d$.bin": "<a>"}
    ),
    "computed name for C": Piece(
        "[c$.load(HERE / f'frames$/{n}.bin') for n in range(100, 104)]",
        "import c$",
        files={"c$.py": NATIVE, "frames$/<a>.bin": "<b>"},
    ),
    "listing for C": Piece(
        "[c$.load(path) for path in HERE.parent.joinpath('d$').iterdir()]",
        "import c$",
        files={"c$.py": NATIVE, "../d$/a": "<a>"},
    ),
    "another program": Piece(
        "subprocess.check_output(['sh', 'run$.sh'], cwd=HERE)",
        "import subprocess",
        files={"run$.sh": "cat `echo d`$.txt runs$/*", "d$.txt": "<a>", "runs$/<b>": "x", "runs$/102a": "y"},
    ),
    "another program on import": Piece(
        "T$",
        "import subprocess\nT$ = subprocess.check_output(['sh', 'run$.sh'], cwd=HERE)",
        files={"run$.sh": "cat `echo d`$.txt", "d$.txt": "<a>"},
    ),
    "set of strings": Piece("list(set('abcdef<a>'))"),
    "results": Piece("hwlab.results('asked$')", "import hwlab", "@step\ndef asked$():\n    return <a>"),
}


class Program:
    def __init__(self, folder, rng, kinds):
        self.rng, self.kinds = rng, kinds
        self.steps = Steps(folder / "report")
        self.numbers = [{"a": 100, "b": 101} for _ in kinds]
        self.homes = [(rng.randrange(2), rng.randrange(2)) for _ in kinds]
        self.unstored = [rng.random() < 0.2 for _ in kinds]
        self.comments, self.files = 0, {}
        self.write()

    def write(self):
        sections, settings, files = [["# " + "x" * self.comments], []], [], {}
        for at, kind in enumerate(self.kinds):
            piece, (home, other) = PIECES[kind], self.homes[at]

            def fill(text, at=at):
                return re.sub("<([ab])>", lambda hole: str(self.numbers[at][hole[1]]), text).replace("$", str(at))

            step = f"def value$({piece.takes}):\n    return {piece.value}"
            if self.unstored[at]:
                step = f"@step(store=False)\n{step}\n@step\ndef kept$(value$):\n    return value$"
            sections[other].append(fill(piece.apart))
            sections[home] += [fill(piece.top), fill(step if self.unstored[at] else f"@step\n{step}")]
            settings.append(fill(piece.settings))
            files |= {fill(name): fill(text) for name, text in piece.files.items()}
            if piece.variable:
                os.environ[f"RATE_{at}"] = fill(piece.variable)
        self.steps.make("\n".join(sections[0]), "\n".join(["[settings]", *settings]), other="\n".join(sections[1]))
        for name in self.files.keys() - files.keys():
            (self.steps.root / name).unlink()
        for name, text in files.items():
            self.steps.write(name, text)
        for name in (*files, "demo.py", "other.py"):  # the same size and the same time, which fools a .pyc
            os.utime(self.steps.root / name, (1e9, 1e9))
        self.files = files

    def holes(self):
        return [(at, hole) for at, kind in enumerate(self.kinds) for hole in "ab" if f"<{hole}>" in repr(PIECES[kind])]

    def edit(self, at, hole):
        """To one of a few numbers, so that some edits undo others."""
        self.numbers[at][hole] = self.rng.choice([n for n in range(100, 104) if n != self.numbers[at][hole]])
        self.write()

    def disturb(self):
        """Delete a file that a step wrote, or put another run's in its place."""
        for path in self.steps.root.glob("left*"):
            self.rng.choice([path.unlink, lambda path=path: path.write_text("other"), lambda: None, lambda: None])()

    def build(self):
        self.steps.build()
        return {name: self.steps[name] for name in self.names()}

    def names(self):
        return [f"{'kept' if self.unstored[at] else 'value'}{at}" for at in range(len(self.kinds))]

    def check(self, found, what):
        """The clean build is of a copy, so that the files which its steps write do not help the next."""
        folder = self.steps.root.parent
        copy = folder.with_name(f"{folder.name}-clean")
        shutil.copytree(folder, copy, ignore=shutil.ignore_patterns("build", "left*", "__pycache__"))
        clean = Steps(copy / "report").values()
        left = [{path.name: path.read_bytes() for path in place.glob("report/left*")} for place in (folder, copy)]
        shutil.rmtree(copy)
        assert left[0] == left[1], (what, self.kinds)
        assert found == {name: clean[name] for name in found}, (what, self.kinds)


def try_program(folder, seed, kinds, edits=None):
    """Make this many edits, and compare each build with a clean one. Count them, and those that changed a value.

    Without `edits`, edit each number once, and compare only the last build and those in which no value changed.
    """
    rng, counts = random.Random(seed), Counter()
    with mock.patch.dict(os.environ):
        program = Program(folder, rng, kinds)
        holes = program.holes()
        before = program.build()
        chosen = rng.sample(holes, len(holes)) if edits is None else rng.choices(holes, k=edits)
        for count, (at, hole) in enumerate(chosen, 1):
            program.edit(at, hole)
            program.disturb()
            after = program.build()
            if edits or after == before or count == len(chosen):
                program.check(after, f"seed {seed}: <{hole}> of {kinds[at]!r}")
            counts.update(edits=1, felt=after != before)
            before = after
        program.comments += 1
        program.write()
        ran = program.steps.build()
        assert not ran or "docstring" in kinds, (f"seed {seed}: a comment reran", ran, kinds)
    return counts


def main(edits, first_seed=0):
    counts = Counter()
    for seed in range(first_seed, first_seed + edits // 10):
        with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
            kinds = random.Random(seed).sample(sorted(PIECES), 3)
            counts += try_program(Path(folder).resolve() / "program", seed, kinds, 10)
    print(f"{counts['edits']} edits, of which {counts['felt']} changed a value: every build equalled a clean one")


if __name__ == "__main__":
    restart_unless_fixed()
    main(*map(int, sys.argv[1:]))
