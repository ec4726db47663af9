"""The ends of IPython's display protocol: which forms of a value are asked for, and where they go."""

import json
import sys
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.formatters import DisplayFormatter
from IPython.display import IFrame, publish_display_data

from hwlab.cells.bundles import output_of
from hwlab.cells.outputs import Marked, Output, Printed
from hwlab.cells.terminal import as_on_a_terminal
from hwlab.steps.store.picture import Picture, is_figure

Forms = dict[str, Any]


def _holds_only_sympy(value: object, depth: int = 0) -> bool:
    """As the lists and dicts that `solve` gives do."""
    if not isinstance(value, list | tuple | dict):
        return depth > 0 and str(type(value).__module__).startswith("sympy.")
    items = list(value.values() if isinstance(value, dict) else value)
    return bool(items) and depth < 3 and all(_holds_only_sympy(item, depth + 1) for item in items)


def _is_best_as_text(value: object) -> bool:
    """scikit-learn's diagram needs a browser, and an empty table says nothing."""
    pandas = sys.modules.get("pandas")
    return hasattr(type(value), "get_params") or bool(pandas and isinstance(value, pandas.DataFrame) and value.empty)


class Formatter(DisplayFormatter):  # type: ignore[misc]
    def format(self, obj: Any, include: Any = None, exclude: Any = None) -> tuple[Forms, Forms]:
        if is_figure(obj):
            return self.parent.figures.forms_of(obj), {}
        if isinstance(obj, Picture):
            return {"image/png": obj.png}, {}
        if _holds_only_sympy(obj):
            return {"text/latex": f"${sys.modules['sympy'].latex(obj)}$"}, {}
        if _is_best_as_text(obj):
            return {"text/plain": self.formatters["text/plain"](obj)}, {}
        if isinstance(obj, IFrame):  # a video's class would fetch its thumbnail
            exclude = ["image/jpeg"]
        forms: tuple[Forms, Forms] = super().format(obj, include, exclude)
        return forms


class Publisher(DisplayPublisher):  # type: ignore[misc]
    def publish(
        self,
        data: Forms,
        metadata: Forms | None = None,
        *_: object,
        transient: Forms | None = None,
        update: bool = False,
        **__: object,
    ) -> None:
        output, name = output_of(data, metadata or {}), (transient or {}).get("display_id")
        if update and name:
            self.shell.capture.update(output, name)
        else:
            self.shell.capture.add(output, name)

    def clear_output(self, wait: bool = False) -> None:
        self.shell.capture.clear(wait=wait)


class LastValue(DisplayHook):  # type: ignore[misc]
    def write_output_prompt(self) -> None:
        """The page has no `Out[1]:`."""

    def write_format_data(self, format_dict: Forms, md_dict: Forms | None = None) -> None:
        self.shell.capture.add(output_of(format_dict, md_dict or {}))


def set_up_plotly(module: Any) -> None:
    """Its own `show` would want Jupyter's nbformat, or open a browser."""

    def show(figure: Any, *_: object, **__: object) -> None:
        publish_display_data({"application/vnd.plotly.v1+json": json.loads(module.to_json(figure))})

    module.show = show
    module.renderers.default = "plotly_mimetype"


def set_up_pandas(pandas: Any) -> None:
    if pandas.get_option("display.max_columns") == 0:  # which asks the terminal; Jupyter has 20
        pandas.set_option("display.max_columns", 20)


def inline_output(value: object, formatter: DisplayFormatter) -> Output:
    """Inline code gives text, unless its value is Markdown or maths."""
    for language in ("markdown", "latex"):
        if form := formatter.formatters[f"text/{language}"](value):
            return Marked(form[0] if isinstance(form, tuple) else form, language)
    return Printed(as_on_a_terminal(str(value)), "value")
