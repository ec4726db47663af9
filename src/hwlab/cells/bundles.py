"""Of the forms that Jupyter keeps of one output, by media type, the richest that paper can show."""

import base64
import json
import re
from collections.abc import Mapping
from typing import Any

from hwlab.cells.outputs import Chart, Drawn, Marked, Output, Printed, Unprintable
from hwlab.cells.terminal import as_on_a_terminal

Forms = Mapping[str, Any]

_IMAGES = {
    "image/png": "png",
    "image/jpeg": "jpg",
    "image/gif": "gif",
    "image/webp": "webp",
    "image/svg+xml": "svg",
    "application/pdf": "pdf",
}
_POINTS_TO_A_PIXEL = 0.75
_CHART = re.compile(r"application/vnd\.(plotly|vegalite|vega)\.v\d+[+.]json")
_WIDGET = "application/vnd.jupyter.widget-view+json"
_PROGRESS_BAR = re.compile(r"\d%\||\dit \[|Progress\(")
_ONLY_A_NAME = re.compile(r"<[\w.]+( object)?( at 0x\w+)?>|alt\.\w+\(\.\.\.\)|")
_BETTER_AS_HTML = re.compile(r"\\begin\{(tabular|table|longtable|Verbatim)")

_WHOLE_PLOT = re.compile(
    r"<\w*Axes\w*:(?:'[^']*'|[^>])*+>|<Figure size [^>]*>|<(?:seaborn\.\S*Grid|sklearn\.\S*Display) [^>]*>"
    r"|(?s:\A.*) Axes\w*\([\d.,]+;[\d.x]+\)\n.*dtype: object"  # a Series of them
)
_PART_OF_A_PLOT = re.compile(
    r"<(?:matplotlib\.|mpl_toolkits\.|\w+Container |a list of )[^>]*>|\bText\(\S+ \S+ u?(['\"]).*?\1\)"
)
_NUMBERS = re.compile(r"(?:array)?\([][\d\s,.e+-]+(?:\w+=(?:\w+|\([\d, ]+\)),?\s*)*\)|None")
_BRACKETS = re.compile(r"(?:array\(|dtype=object|'\w+':|\.\.\.|[][(){},\s])*+")

_CONTROLS = re.compile(r"<(script|button)\b.*?</\1\s*>", re.IGNORECASE | re.DOTALL)
_STYLE = re.compile(r"<style\b.*?</style\s*>", re.IGNORECASE | re.DOTALL)
_NEEDS_A_BROWSER = re.compile(r"<(iframe|video|audio|canvas|object|embed|svg|input)\b", re.IGNORECASE)
_EMBEDDED = re.compile(r"<(iframe|video|audio|canvas|object|svg)\b.*?</\1\s*>", re.IGNORECASE | re.DOTALL)
_KINDS = {"video": "video", "audio": "sound", "iframe": "embedded page"}
_FILE_CHOOSER = '<input type="file"'  # of Colab's files.upload()
_ANIMATION = '<div class="anim-controls">'  # of matplotlib's to_jshtml()
_ONE_SVG = re.compile(r"<svg\b(?!.*<svg).*</svg>", re.DOTALL)
_SVG_NAMESPACE = 'xmlns="http://www.w3.org/2000/svg"'
_CONTENT = re.compile(r"<(img|hr)\b|(^|>)\s*[^<\s]", re.IGNORECASE)
_ALTAIR_CALL = re.compile(r"\}\)\((?=\{\")")
_PLOTLY_CALL = re.compile(r"""Plotly\.(?:newPlot|plot)\(\s*["'][^"']*["'],\s*(?=\[)""")


def output_of(data: Forms, metadata: Forms) -> Output | None:
    """None for what a browser would not show either, such as a script that loads a library."""
    html, latex = _text(data, "text/html"), _text(data, "text/latex")
    is_formula = latex.startswith("$")  # sympy adds a coarse picture of it
    if not is_formula and (picture := _picture(data, metadata) or _chart(data)):
        return picture
    plain = as_on_a_terminal(_text(data, "text/plain"))
    if _WIDGET in data:  # its text is that of its first state, and may be wrong
        return None if _PROGRESS_BAR.search(plain) else Unprintable("widget")
    if markdown := _text(data, "text/markdown"):
        return Marked(markdown, "markdown")
    if _ANIMATION in html:
        return Unprintable("animation")
    if latex and not _BETTER_AS_HTML.search(latex):
        return Marked(latex, "latex")
    still = _CONTROLS.sub("", html)
    bare = _STYLE.sub("", still).strip()
    if _ONE_SVG.fullmatch(bare):
        return Drawn((bare if "xmlns=" in bare else bare.replace("<svg", f"<svg {_SVG_NAMESPACE}", 1)).encode(), "svg")
    embedded, has_content = _NEEDS_A_BROWSER.search(bare), _CONTENT.search(_EMBEDDED.sub("", bare))
    if has_content and not embedded:
        return Marked(still, "html")
    if latex:
        return Marked(latex, "latex")
    if "application/json" in data:
        return Printed(json.dumps(data["application/json"], indent=1, ensure_ascii=False), "value")
    if not _ONLY_A_NAME.fullmatch(plain.strip()) or data.keys() == {"text/plain"}:
        return None if _names_a_plot(plain) else Printed(plain, "value")
    if _FILE_CHOOSER in bare:
        return None
    if has_content:  # only its embedded parts leave gaps
        return Marked(still, "html")
    if embedded:
        return Unprintable(_KINDS.get(embedded[1].lower(), "interactive output"))
    filled_by_a_script = still != html and "<div" in still
    return Unprintable("interactive output") if filled_by_a_script else None


def _names_a_plot(text: str) -> bool:
    """What a plotting call returns, such as a list of lines, says nothing to a reader.

    Beside the parts there may be the arrays and limits that `hist` or `set` give, but nothing beside a whole plot.
    """
    rest, wholes = _WHOLE_PLOT.subn("", text)
    rest, parts = _PART_OF_A_PLOT.subn("", rest)
    return bool((wholes or parts) and _BRACKETS.fullmatch(rest if wholes else _NUMBERS.sub("", rest)))


def _text(data: Forms, kind: str) -> str:
    """A file has it as a list of lines."""
    return "".join(data.get(kind) or "")


def _picture(data: Forms, metadata: Forms) -> Drawn | None:
    kind = next((kind for kind in _IMAGES if data.get(kind)), None)
    if kind is None:
        return None
    content = data[kind]
    if not isinstance(content, bytes):
        text = _text(data, kind)
        content = text.encode() if kind == "image/svg+xml" else base64.b64decode(text + "==")
    pixels = (metadata.get(kind) or metadata).get("width")
    return Drawn(content, _IMAGES[kind], _POINTS_TO_A_PIXEL * pixels if isinstance(pixels, int | float) else None)


def _chart(data: Forms) -> Chart | None:
    for kind, form in data.items():
        if found := _CHART.fullmatch(kind):
            return Chart(found[1], json.dumps(form))
    try:
        return _chart_in_script(_text(data, "text/html"))
    except json.JSONDecodeError:
        return None


def _chart_in_script(html: str) -> Chart | None:
    """By default Altair gives its chart only as the argument of a script's call, and so does plotly on Colab."""
    read = json.JSONDecoder().raw_decode
    if "vegaEmbed" in html and (call := _ALTAIR_CALL.search(html)):
        chart, _ = read(html, call.end())
        return Chart("vega" if "/schema/vega/" in chart.get("$schema", "") else "vegalite", json.dumps(chart))
    if call := _PLOTLY_CALL.search(html):
        traces, end = read(html, call.end())
        layout, _ = read(html[end:].lstrip(", \t\r\n"))
        return Chart("plotly", json.dumps({"data": traces, "layout": layout}))
    return None
