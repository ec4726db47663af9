"""Quarto's spellings of the page's margins and columns, as the keys of report.toml."""

import re
from typing import Any

_SIDES = ("top", "right", "bottom", "left")
# The options of LaTeX's package geometry, and the sides that each sets.
_GEOMETRY = {
    **{name: (side,) for side in _SIDES for name in (side, f"{side[0]}margin")},
    "margin": _SIDES,
    "hmargin": ("left", "right"),
    "vmargin": ("top", "bottom"),
}
_PAPERS = ("a4paper", "letterpaper")


def _options(value: Any) -> list[str]:
    listed = value if isinstance(value, list) else [value]
    return [option for item in listed if item for option in re.sub(r"\s", "", str(item)).split(",") if option]


def with_page_keys(values: dict[str, Any]) -> dict[str, Any]:
    """What is not understood stays under its own key, so that it is named."""
    values = dict(values)
    margins: dict[str, str] = {}
    for key in ("geometry", "classoption"):
        others = []
        for option in _options(values.pop(key, None)):
            name, _, length = option.partition("=")
            if name in _GEOMETRY:
                margins |= dict.fromkeys(_GEOMETRY[name], length)
            elif name in _PAPERS:
                values.setdefault("papersize", name)
            elif name == "twocolumn":
                values.setdefault("columns", 2)
            elif re.fullmatch(r"\d+pt", name):
                values.setdefault("fontsize", name)
            elif name != "heightrounded":
                others.append(option)
        if others:
            values[key] = others
    for side in _SIDES:
        if re.search(r"\d ?(in|[cm]m|pt)$", str(values.get(f"margin-{side}"))):
            margins[side] = values.pop(f"margin-{side}")
    if margins:
        given = values.get("margin") or {}
        values["margin"] = margins | (given if isinstance(given, dict) else {"x": given, "y": given})
    return values
