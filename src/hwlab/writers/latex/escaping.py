"""Plain text for pdfLaTeX: Latin letters, Greek letters and common symbols."""

import re
import unicodedata

from hwlab.maths import command_for

_SPECIAL = {
    **{char: "\\" + char for char in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",  # after \\ or \item it would start an argument
    "]": "{]}",
    "*": "{*}",
    "\xa0": "~",
    "\xad": r"\-",
    "\t": " ",
    "\r": " ",
    "\u2009": r"\,",
    "\u202f": r"\,",
    "\u200b": r"\hspace{0pt}",
}
_NOT_PLAIN = re.compile(r"[^a-zA-Z0-9 \n.,:;()=+-]")
# Beside the signs that formulas know.
MATHS = {
    **{char: rf"\mathrm{{{letter}}}" for char, letter in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True)},
    **{char: f"{{}}^{{{sign}}}" for char, sign in zip("⁰⁴⁵⁶⁷⁸⁹⁺⁻ⁿ", "0456789+-n", strict=True)},
    **{char: f"{{}}_{{{sign}}}" for char, sign in zip("₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₙ", "0123456789ijkn", strict=True)},
    "ο": "o",
    "∎": r"\blacksquare",
    "□": r"\square",
    "′": "{}'",
}
# What LaTeX's UTF-8 support knows in the T1 encoding.
_NATIVE = {*map(chr, range(0xA1, 0x17F)), *"ȘșȚț‐–—‘’‚“”„†‡•…‰‹›€™"} - set("ĦħĸĿŀŉŦŧ")
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0328",
        "`'^~=u.\"rHvdck",
        strict=True,
    )
)


def _character(char: str) -> str | None:
    if char in _SPECIAL:
        return _SPECIAL[char]
    if char in _NATIVE or " " <= char <= "~" or char == "\n":
        return char
    if sign := MATHS.get(char) or (not char.isascii() and command_for(char)):
        return rf"\ensuremath{{{sign}}}"
    letter, *accents = list(unicodedata.normalize("NFD", char))
    if accents and letter.isascii() and all(accent in _ACCENTS for accent in accents):
        for accent in accents:
            letter = f"\\{_ACCENTS[accent]}{{{letter}}}"
        return letter
    return None


def escape(text: str, beyond: set[str]) -> str:
    """Characters that pdfLaTeX cannot set go into `beyond`, and stand in the text as their code points."""

    def replacement(found: re.Match[str]) -> str:
        piece = _character(found[0])
        if piece is None:
            beyond.add(found[0])
        return f"{{[}}U+{ord(found[0]):04X}{{]}}" if piece is None else piece

    escaped = _NOT_PLAIN.sub(replacement, text)
    # Empty groups stop the ligatures -- and ,, and a blank line must not end a caption or a cell.
    return re.sub(r"\n\s*\n", "\n", re.sub(r"([-,])(?=\1)", r"\1{}", escaped))
