"""What code says about the files that compiled code may open for it, out of the watcher's sight."""

import ast
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from hwlab.steps.code.syntax import Statement, called_name

HOLE = "\0"  # stands in a text for a part that is computed

# These open files through Python, or tell Python of them first. Any other library is suspected.
_OPEN_IN_SIGHT = frozenset(
    {"hwlab", "numpy", "pandas", "scipy", "sklearn", "statsmodels", "patsy", "sympy", "mpmath", "networkx", "joblib"}
    | {"matplotlib", "mpl_toolkits", "pylab", "seaborn", "cycler", "PIL", "numba", "llvmlite", "threadpoolctl"}
    | {"IPython", "tqdm", "yaml", "jinja2", "dateutil", "pytz", "cloudpickle", "typing_extensions"}
)
_COMPILED_IN_PYTHON = frozenset({"ctypes", "dbm", "shelve", "sqlite3", "tkinter"})
_OUT_OF_SIGHT = frozenset({"mmread", "mmwrite", "truetype", "dir_fd"})  # in Python and those libraries
_JOINERS = frozenset({"join", "joinpath", "Path", "PurePath"})
_FIELD = re.compile(r"\{[^{}]*\}|%[-\d.]*[sdifg]")  # of `format` and `%`


@dataclass(frozen=True)
class Clues:
    """To the files of a step, from the code that it reaches."""

    texts: Sequence[str] = ()
    names: Sequence[tuple[str, str]] = ()  # at the top level of the author's modules; their values may be paths
    unseen: bool = False  # whether it may open files out of sight


def is_suspect(library: str) -> bool:
    if library in sys.stdlib_module_names:
        return library in _COMPILED_IN_PYTHON
    return library not in _OPEN_IN_SIGHT


def opens_unseen(statements: Collection[Statement], libraries: Collection[str]) -> bool:
    nodes = (node for statement in statements for node in statement.nodes)
    words = {getattr(node, "attr", None) or getattr(node, "id", None) or getattr(node, "arg", None) for node in nodes}
    return any(map(is_suspect, libraries)) or bool(words & _OUT_OF_SIGHT) or {"scandir", "st_size"} <= words


def texts_in(node: ast.AST) -> Iterator[str]:
    """Each text, with its parts put together: `HERE / "runs" / f"{n}.csv"` gives HOLE + "/runs/" + HOLE + ".csv"."""
    computed: list[ast.AST] = []
    if (text := _text(node, computed)) != HOLE:
        yield text
    for part in computed:
        for child in ast.iter_child_nodes(part):
            yield from texts_in(child)


def _text(node: ast.AST, computed: list[ast.AST]) -> str:
    """Add the nodes that became holes to `computed`."""
    match node:
        case ast.Constant(str(text)):
            return _FIELD.sub(HOLE, text)
        case ast.JoinedStr(parts):
            return "".join(_text(part, computed) for part in parts)
        case ast.BinOp(left, ast.Div() | ast.Add() as operator, right) if _has_text(right) or _has_text(left):
            between = "/" if isinstance(operator, ast.Div) else ""
            return _text(left, computed) + between + _text(right, computed)
        case ast.Call() if called_name(node) in ("makedirs", "mkdir"):  # to make a folder is not to read it
            return HOLE
        case ast.Call(function, parts) if called_name(node) in _JOINERS and len(parts) > 1:
            computed.append(ast.Expr(function))
            return "/".join(_text(part, computed) for part in parts)
    computed.append(node)
    return HOLE


def _has_text(node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp):
        return _has_text(node.right) or _has_text(node.left)
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))
