"""Unicode's mathematical alphabets: the character that a letter becomes under \\mathbf and its like."""

import unicodedata
from dataclasses import dataclass
from functools import cache

from hwlab.maths.atoms import Sign

ALPHABETS = {
    r"\mathnormal": "",
    r"\mathrm": "upright",
    r"\mathbf": "BOLD",
    r"\mathit": "ITALIC",
    r"\mathsf": "SANS-SERIF",
    r"\mathsfit": "SANS-SERIF ITALIC",
    r"\mathtt": "MONOSPACE",
    r"\mathbb": "DOUBLE-STRUCK",
    r"\doublestruck": "DOUBLE-STRUCK",  # ours, for LaTeX: it has digits and small letters
    r"\mathfrak": "FRAKTUR",
    r"\mathcal": "SCRIPT",
    r"\mathscr": "roundhand",
}
SWITCHES = {"\\" + name: ALPHABETS[r"\math" + name] for name in ("rm", "bf", "it", "sf", "tt", "cal", "scr")}
SWITCHES[r"\mit"] = "ITALIC"

_BOLD = {
    "upright": "BOLD",
    "BOLD": "BOLD",
    "ITALIC": "BOLD ITALIC",
    "SANS-SERIF": "SANS-SERIF BOLD",
    "SANS-SERIF ITALIC": "SANS-SERIF BOLD ITALIC",
    "FRAKTUR": "BOLD FRAKTUR",
    "SCRIPT": "BOLD SCRIPT",
}
_VARIANTS = {"ϵ": "EPSILON SYMBOL", "∂": "PARTIAL DIFFERENTIAL", "∇": "NABLA"}


@dataclass(frozen=True)
class Font:
    alphabet: str = ""
    bold: bool = False  # \boldsymbol, which keeps the alphabet
    command: str = ""  # that chose the alphabet


@cache
def in_alphabet(char: str, alphabet: str) -> str | None:
    if char == "h" and alphabet == "ITALIC":
        return "ℎ"
    words = unicodedata.name(char, "").split()
    name = _VARIANTS.get(char) or " ".join(word for word in words if word not in ("LATIN", "GREEK", "LETTER"))
    # A few letters, such as ℝ, were in Unicode before their alphabets, and have other names.
    for prefix in (f"MATHEMATICAL {alphabet}", alphabet.replace("FRAKTUR", "BLACK-LETTER")):
        try:
            return unicodedata.lookup(f"{prefix} {name}")
        except KeyError:
            continue
    return None


def latex_stand_in(command: str, char: str) -> str:
    """pdfLaTeX's double-struck and calligraphic fonts have only capitals, and other signs in the places of the rest."""
    if not (char.isascii() and char.isalnum()) or char.isupper():
        return ""
    if command in (r"\mathcal", r"\mathscr", r"\cal", r"\scr"):
        return r"\mathrm" if char.isdecimal() else r"\mathit"
    return r"\doublestruck" if command == r"\mathbb" else ""


def styled(char: str, font: Font) -> Sign:
    alphabet = "SCRIPT" if font.alphabet == "roundhand" else font.alphabet
    if "α" <= char <= "ω" or char in "ϵϑϰϖϱϕ∂":
        # TeX's alphabets leave small Greek letters alone.
        alphabet = "ITALIC"
    elif not char.isalnum():
        alphabet = "upright"
    elif not alphabet:
        alphabet = "ITALIC" if char.isascii() and char.isalpha() else "upright"
    if in_alphabet(char, alphabet) is None:
        alphabet = "upright"
    roundhand = font.alphabet == "roundhand"
    bold = in_alphabet(char, _BOLD[alphabet]) if font.bold and alphabet in _BOLD else None
    if bold:
        return Sign(bold, roundhand=roundhand)
    return Sign(in_alphabet(char, alphabet) or char, heavy=font.bold, roundhand=roundhand)
