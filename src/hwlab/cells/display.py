"""A value as an output: the richest of its forms that paper can show."""

import base64
import io
import pprint
import re
import sys
from typing import Any

from hwlab.cells.outputs import Drawn, Marked, Output, Printed, Unprintable
from hwlab.cells.terminal import as_on_a_terminal
from hwlab.steps.store.picture import Picture, is_figure

_DPI = 200  # on the page
_TEXT_WIDTH = 6.3  # inches
_COLUMNS = 88
_METHODS = {
    "image/png": "_repr_png_",
    "image/jpeg": "_repr_jpeg_",
    "image/svg+xml": "_repr_svg_",
    "text/markdown": "_repr_markdown_",
    "text/latex": "_repr_latex_",
    "text/html": "_repr_html_",
}
_SUFFIXES = {"image/png": "png", "image/jpeg": "jpg", "image/svg+xml": "svg"}
_NEEDS_A_BROWSER = re.compile(r"<(script|iframe|video|audio|canvas|object|embed|svg|input)\b", re.IGNORECASE)
_TEX_TABLE = re.compile(r"\\begin\{(tabular|table|longtable)")


def drawn(figure: Any) -> Drawn:
    """A wide figure is shrunk to fit the page, and so needs fewer dots to the inch."""
    from PIL import Image

    dpi = round(_DPI * min(1, _TEXT_WIDTH / figure.get_figwidth()))
    raw, stored = io.BytesIO(), io.BytesIO()
    figure.savefig(raw, format="png", dpi=dpi, bbox_inches="tight", pil_kwargs={"compress_level": 0})
    image = Image.open(raw).convert("RGBA")
    Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB").save(
        stored, "png", dpi=(dpi, dpi), compress_level=3
    )
    return Drawn(stored.getvalue(), "png")


def is_part_of_a_figure(value: object, depth: int = 0) -> bool:
    """What a plotting call returns, such as a list of lines, says nothing to a reader."""
    if is_figure(value):
        return depth > 0
    homes = [str(kind.__module__) for kind in type(value).__mro__]
    if any(home.startswith(("matplotlib.artist", "matplotlib.container", "matplotlib.colorbar")) for home in homes):
        return True
    if homes[0].startswith(("seaborn.axisgrid", "seaborn.matrix", "matplotlib.streamplot", "matplotlib.pyplot")):
        return True
    if homes[0].startswith("sklearn.") and hasattr(value, "figure_"):
        return True
    if isinstance(value, dict):
        value = list(value.values())
    elif type(value).__name__ in ("ndarray", "Series") and getattr(value, "dtype", None) == "O":
        value = list(getattr(value, "values", value).flat[:3])  # type: ignore[attr-defined]
    return depth < 2 and isinstance(value, list | tuple) and any(is_part_of_a_figure(v, depth + 1) for v in value[:3])


def _as_text(value: object) -> Printed:
    plain = type(value) in (list, tuple, dict, set)
    text = pprint.pformat(value, width=_COLUMNS, compact=True, sort_dicts=False) if plain else repr(value)
    return Printed(as_on_a_terminal(text), "value")


def _call(value: object, method: str, **options: Any) -> tuple[Any, dict[str, Any]]:
    """The form, and what is said about it. The class is asked, since some objects claim every attribute."""
    if not callable(getattr(type(value), method, None)):
        return None, {}
    try:
        form = getattr(value, method)(**options)
    except NotImplementedError:
        return None, {}
    return (form[0], form[1] or {}) if isinstance(form, tuple) else (form, {})


def _holds_only_sympy(value: object, depth: int = 0) -> bool:
    """As the lists and dicts that `solve` gives do."""
    if not isinstance(value, list | tuple | dict):
        return str(type(value).__module__).startswith("sympy.")
    items = list(value.values() if isinstance(value, dict) else value)
    return bool(items) and depth < 3 and all(_holds_only_sympy(item, depth + 1) for item in items)


def output_of(value: Any) -> Output:
    if is_figure(value):
        return drawn(value)
    if isinstance(value, Picture):
        return Drawn(value.png, "png")
    if hasattr(type(value), "get_params"):  # scikit-learn's diagram needs a browser
        return _as_text(value)
    if "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame) and value.empty:
        return _as_text(value)
    if any(kind.__name__ == "IFrame" for kind in type(value).__mro__):  # a video's class would fetch its thumbnail
        return Unprintable(type(value).__name__)
    if type(value).__module__.startswith("plotly."):
        return Unprintable(f"plotly {type(value).__name__}")
    if isinstance(value, list | tuple | dict) and _holds_only_sympy(value):
        return Marked(f"${sys.modules['sympy'].latex(value)}$", "latex")
    bundle, about = _call(value, "_repr_mimebundle_", include=None, exclude=None)
    return output_of_forms(value, bundle or {}, about)


def output_of_forms(value: object, bundle: dict[str, Any], about: dict[str, Any]) -> Output:
    """`bundle` holds forms by media type. For those that it lacks, the value's methods are asked."""
    interactive = any(kind.startswith("application/") and kind != "application/json" for kind in bundle)
    interactive = interactive or hasattr(type(value), "_repr_javascript_")
    fallback = None
    for kind, method in _METHODS.items():
        form, details = (bundle[kind], about.get(kind, {})) if kind in bundle else _call(value, method)
        if form is None:
            continue
        if kind in _SUFFIXES:
            if isinstance(form, str):
                form = form.encode() if kind == "image/svg+xml" else base64.b64decode(form)
            pixels = details.get("width")
            return Drawn(form, _SUFFIXES[kind], 0.75 * pixels if isinstance(pixels, int | float) else None)
        if kind == "text/markdown":
            return Marked(form, "markdown")
        if kind == "text/latex":
            fallback = Marked(form, "latex")
            if not _TEX_TABLE.search(form):
                return fallback
        elif _NEEDS_A_BROWSER.search(form):
            interactive = True
        else:
            return Marked(form, "html")
    text = Printed(str(bundle["text/plain"]), "value") if "text/plain" in bundle else _as_text(value)
    if interactive and "\n" not in text.text:
        return Unprintable("output" if value is None else type(value).__name__)
    return fallback or text


def inline_output(value: Any) -> Output:
    """Inline code gives text, unless its value is Markdown or maths."""
    for language in ("markdown", "latex"):
        if form := _call(value, f"_repr_{language}_")[0]:
            return Marked(form, language)
    return Printed(as_on_a_terminal(str(value)), "value")
