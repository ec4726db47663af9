"""The signs of symbols.toml, and what a character means when it is typed."""

import tomllib
import unicodedata
from pathlib import Path
from typing import cast

from hwlab.maths.atoms import Kind


def sign_table(entries: str) -> dict[str, str]:
    """Each entry is a character, then the name of its command."""
    return {"\\" + entry[1:]: entry[0] for entry in entries.split()}


_DATA = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
GREEK = sign_table(_DATA["greek"])
ACCENTS = sign_table(_DATA["accents"])
WIDE_ACCENTS = sign_table(_DATA["wide_accents"])
ARROWS = sign_table(_DATA["arrows"])
TEXT_ACCENTS = sign_table(_DATA["text_accents"])
TEXT_SYMBOLS = sign_table(_DATA["text_symbols"]) | {r"\LaTeX": "LaTeX", r"\TeX": "TeX"}
SYMBOLS: dict[str, tuple[str, Kind]] = {
    name: (char, cast(Kind, kind))
    for kind, entries in [("ord", _DATA["greek"]), *_DATA["standard"].items(), *_DATA["txfonts"].items()]
    for name, char in sign_table(entries).items()
}

_KEYBOARD: dict[Kind, str] = {
    "ord": "⋮|‖⦀⊥△▽./@",
    "bin": "+−†‡",
    "rel": "=<>:⊲⊳⊴⊵",
    "open": "([",
    "close": ")]!?",
    "punct": ",;",
}
_TYPED_KINDS: dict[str, Kind] = {
    **dict(reversed(SYMBOLS.values())),
    **{char: kind for kind, chars in _KEYBOARD.items() for char in chars},
}
_LOOKALIKES = {
    "-": "−",
    "*": "∗",
    "·": "⋅",
    "∙": "•",
    "µ": "μ",
    "∆": "Δ",
    "\u2126": "Ω",
    "‐": "−",
    "–": "−",
    '"': "”",
    "`": "‘",
}

UPRIGHT_GREEK = {name + "up": char for name, char in GREEK.items() if name[1].islower() and name != r"\varkappa"}
RAISED = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿⁱᵀ", "0123456789+-niT", strict=True))
LOWERED = dict(zip("₀₁₂₃₄₅₆₇₈₉₊₋ᵢⱼₖₙₜ", "0123456789+-ijknt", strict=True))
INTEGRALS = set("∫∬∭⨌∮∯∰⨏")
DELIMITERS = {
    **{char: char for char in "()[]|/‖⦀⟨⟩⟪⟫⌊⌋⌈⌉⟦⟧⦅⦆⦃⦄⟅⟆"},
    **sign_table(_DATA["standard"]["open"]),
    **sign_table(_DATA["standard"]["close"]),
    **sign_table(_DATA["delimiters"]),
    "<": "⟨",
    ">": "⟩",
    ".": "",
}


def typed(char: str) -> tuple[str, Kind] | None:
    """The sign for a character typed into a formula; None for one that is text, such as é."""
    char = _LOOKALIKES.get(char, char)
    if char in _TYPED_KINDS:
        return char, _TYPED_KINDS[char]
    category = unicodedata.category(char)
    if category == "Sm":
        return char, "bin" if "\u2a1d" <= char <= "\u2a65" else "rel"
    if category in ("Ps", "Pe"):
        return char, "open" if category == "Ps" else "close"
    if char.isascii() or "Α" <= char <= "ω" or "\u2100" <= char <= "\u214f" or "\U0001d400" <= char <= "\U0001d7ff":
        return char, "ord"
    return None
