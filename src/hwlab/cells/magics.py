"""What a cell's code says, as far as that can be told without running it. IPython is asked only about magics."""

import ast
import re
import warnings
from functools import lru_cache

_AHEAD = re.compile(r"(?:[ \t]*(?:#.*)?\n)*(?=%%)|(?:[ \t]*\n)*")
_HOLD_PYTHON = ("time", "timeit", "prun", "capture")


def without_lead(code: str) -> tuple[int, str]:
    """Without the blank lines at its start, or the comments that would hide a cell magic, and the count of those."""
    lead = found[0] if (found := _AHEAD.match(code)) else ""
    return lead.count("\n"), code.removeprefix(lead)


def _parse(code: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # such as an unknown escape in a label's TeX
        return ast.parse(code)


def _ends_in_semicolon(code: str, module: ast.Module) -> bool:
    if not module.body:
        return False
    last = module.body[-1]
    line = code.split("\n")[(last.end_lineno or 1) - 1]
    return line.encode()[last.end_col_offset :].lstrip().startswith(b";")


def _python_inside(call: ast.Call) -> list[str]:
    """What a magic such as `%%time` would run or bind. The call is left with the plain form of that code."""
    if not (isinstance(call.func, ast.Attribute) and call.func.attr in ("run_line_magic", "run_cell_magic")):
        return []
    texts = [argument.value for argument in call.args if isinstance(argument, ast.Constant)]
    if len(texts) != len(call.args) or len(texts) < 2 or texts[0] not in _HOLD_PYTHON:
        return []
    if (inner := as_python(str(texts[-1]))) is None:
        return []
    call.args[-1] = ast.Constant(inner)
    named = [word for word in str(texts[1]).split() if word.isidentifier()] if texts[0] == "capture" else []
    return [inner, *(f"{name} = None" for name in named)]


@lru_cache(maxsize=1 << 14)
def as_python(code: str) -> str | None:
    r"""Plain Python that is the same for cells that do the same, whatever their comments; None if there is none.

    >>> print(as_python("%time x = 1  # quick\n!ls"))
    get_ipython().run_line_magic('time', 'x = 1')
    get_ipython().system('ls')
    x = 1
    """
    try:
        try:
            module = _parse(code)
        except SyntaxError:
            from IPython.core.inputtransformer2 import TransformerManager

            code = TransformerManager().transform_cell(without_lead(code)[1])
            module = _parse(code)
        inside = [text for node in ast.walk(module) if isinstance(node, ast.Call) for text in _python_inside(node)]
        silence = ["pass"] if _ends_in_semicolon(code, module) else []
        return "\n".join([ast.unparse(module), *silence, *inside])
    except (SyntaxError, ValueError, RecursionError):
        return None
