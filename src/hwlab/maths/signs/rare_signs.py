"""Names for further signs of the maths font, from unicode-math, wasysym and other packages.

Each stands for its character, as if that had been typed. pdfLaTeX can set only those that have another name in
symbols.toml or a definition in support.tex. The names are those of Günter Milde's table unimathsymbols.txt.
"""

import re
from functools import cache
from pathlib import Path

from hwlab.maths.signs.alphabets import in_alphabet
from hwlab.maths.signs.symbols import GREEK, sign_table

RARE_SIGNS = sign_table(Path(__file__).with_suffix(".txt").read_text(encoding="utf-8"))

# A styled letter is named by its alphabet and then by itself, as in \mbfx or \mitalpha.
_ALPHABETS = {
    "mbfitsans": "SANS-SERIF BOLD ITALIC",
    "mbfsans": "SANS-SERIF BOLD",
    "mitsans": "SANS-SERIF ITALIC",
    "msans": "SANS-SERIF",
    "mbfscr": "BOLD SCRIPT",
    "mscr": "SCRIPT",
    "mbffrak": "BOLD FRAKTUR",
    "mfrak": "FRAKTUR",
    "mbfit": "BOLD ITALIC",
    "mbf": "BOLD",
    "mit": "ITALIC",
    "mtt": "MONOSPACE",
    "Bbb": "DOUBLE-STRUCK",
}
_LETTERS = {
    **GREEK,
    **sign_table("""
        ΑAlpha ΒBeta ΕEpsilon ΖZeta ΗEta ΙIota ΚKappa ΜMu ΝNu ΟOmicron ΡRho ΤTau ΧChi οomicron εepsilon ϵvarepsilon
        ϴvarTheta ϝdigamma ∇nabla ∂partial 0zero 1one 2two 3three 4four 5five 6six 7seven 8eight 9nine
    """),
}
_STYLED = re.compile(rf"\\({'|'.join(_ALPHABETS)})([a-zA-Z]|{'|'.join(name[1:] for name in _LETTERS)})")


@cache
def rare_sign(command: str) -> str | None:
    if command in RARE_SIGNS:
        return RARE_SIGNS[command]
    if styled := _STYLED.fullmatch(command):
        letter = _LETTERS.get("\\" + styled[2], styled[2])
        return in_alphabet(letter, _ALPHABETS[styled[1]])
    return None
