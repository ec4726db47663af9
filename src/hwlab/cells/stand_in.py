"""What cells get for `IPython.display` where IPython is not installed."""

import ast
import builtins
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_NAMES = ("IPython.display", "IPython.core.display")


def redirect_imports(module: ast.Module) -> None:
    """Only the cells' own imports change. A library that found a module `IPython` would take it for the real one."""
    for node in ast.walk(module):
        if isinstance(node, ast.ImportFrom) and node.module in _NAMES and not find_spec("IPython"):
            if all(alias.name in ("*", *__all__) for alias in node.names):  # else Python says that IPython is missing
                node.module = __name__
        elif isinstance(node, ast.ImportFrom) and node.module == "IPython" and not find_spec("IPython"):
            if [alias.name for alias in node.names] == ["display"]:
                (alias,), (node.module, _, ours) = node.names, __name__.rpartition(".")
                alias.name, alias.asname = ours, alias.asname or alias.name
        elif isinstance(node, ast.Import):
            for alias in node.names:
                if alias.name in _NAMES and alias.asname and not find_spec("IPython"):
                    alias.name = __name__


def display(*values: Any, **options: Any) -> None:
    builtins.display(*values, **options)  # type: ignore[attr-defined]


def clear_output(wait: bool = False) -> None:
    builtins.display.__self__.clear()  # type: ignore[attr-defined]


class _Text:
    def __init__(self, data: str = "", *, filename: str | Path | None = None) -> None:
        self.data = Path(filename).read_text("utf-8") if filename else data


class Markdown(_Text):
    def _repr_markdown_(self) -> str:
        return self.data


class HTML(_Text):
    def _repr_html_(self) -> str:
        return self.data


class Latex(_Text):
    def _repr_latex_(self) -> str:
        return self.data


class Math(_Text):
    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.data.strip('$')}$"


class Image:
    def __init__(
        self, data: Any = None, url: str = "", filename: Any = None, width: float | None = None, **_: Any
    ) -> None:
        source = filename or url or data
        self._url = source if isinstance(source, str) and "://" in source else ""
        self._data = b"" if self._url else source if isinstance(source, bytes) else Path(source).read_bytes()
        self._width = width

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        if self._url:
            return {"text/markdown": f"![](<{self._url}>)"}, {}
        kind = "image/png" if self._data.startswith(b"\x89PNG") else "image/jpeg"
        return {kind: self._data}, {kind: {"width": self._width}}


def __getattr__(name: str) -> Any:
    raise AttributeError(f"IPython.display.{name} needs IPython: pip install ipython")


__all__ = ["HTML", "Image", "Latex", "Markdown", "Math", "clear_output", "display"]
