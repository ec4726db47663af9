"""Plain text for pdfLaTeX: Latin letters, Greek letters and common symbols."""

import re
import unicodedata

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
_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau upsilon "
    "varphi chi psi omega"
)
_CAPITALS = "A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P - Sigma T Upsilon Phi X Psi Omega"
_SYMBOLS = (
    "≤leq ≥geq ≠neq ≈approx ≡equiv ∼sim ≃simeq ∝propto ≪ll ≫gg ∞infty ∑sum ∏prod ∫int √surd ∂partial ∇nabla ∈in "
    "∉notin ⊂subset ⊆subseteq ⊃supset ⊇supseteq ∪cup ∩cap ∅emptyset ∀forall ∃exists ∧wedge ∨vee →rightarrow "
    "←leftarrow ↑uparrow ↓downarrow ↔leftrightarrow ⇒Rightarrow ⇐Leftarrow ⇔Leftrightarrow ↦mapsto ∓mp ⋅cdot "
    "∘circ ∗ast ⊤top ⊥perp ∥parallel ‖Vert ⟨langle ⟩rangle ⊕oplus ⊗otimes ℓell ℏhbar ϵepsilon ϕphi ϑvartheta "
    "✓checkmark ∎blacksquare □square ★bigstar ⋆star ♠spadesuit ♣clubsuit ♢diamondsuit ♡heartsuit △triangle ∆Delta "
    "↪hookrightarrow ⊠boxtimes"
)
MATHS = {
    **{chr(ord("α") + at): name if name == "o" else f"\\{name}" for at, name in enumerate(_GREEK.split())},
    **{
        chr(ord("Α") + at): f"\\{name}" if len(name) > 1 else rf"\mathrm{{{name}}}"
        for at, name in enumerate(_CAPITALS.split())
        if name != "-"
    },
    **{entry[0]: f"\\{entry[1:]}" for entry in _SYMBOLS.split()},
    **{char: rf"\mathbb{{{letter}}}" for char, letter in zip("ℝℕℤℚℂ", "RNZQC", strict=True)},
    **{char: f"{{}}^{{{sign}}}" for char, sign in zip("⁰⁴⁵⁶⁷⁸⁹⁺⁻ⁿ", "0456789+-n", strict=True)},
    **{char: f"{{}}_{{{sign}}}" for char, sign in zip("₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₙ", "0123456789ijkn", strict=True)},
    "−": "-",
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
    if char in MATHS:
        return rf"\ensuremath{{{MATHS[char]}}}"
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
