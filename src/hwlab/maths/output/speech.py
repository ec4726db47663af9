"""Atoms as English words, for a screen reader. What has several parts is closed by a word, so that it is clear."""

import re
import tomllib
import unicodedata
from functools import cache
from pathlib import Path
from typing import assert_never

from hwlab.maths import atoms
from hwlab.maths.atoms import Atom, Nucleus, Row
from hwlab.maths.signs.symbols import ACCENTS, WIDE_ACCENTS

_ACCENT_NAMES = {char: name[1:] for name, char in reversed([*ACCENTS.items(), *WIDE_ACCENTS.items()])}
_POWERS = {"2": "squared", "3": "cubed", "transpose": "transpose", "prime": "prime", "star": "star"}


@cache
def _words(table: str) -> dict[str, str]:
    path = Path(__file__).parent.parent / "signs" / "speech.toml"
    return dict(tomllib.loads(path.read_text(encoding="utf-8"))[table])


def spoken(row: Row) -> str:
    text = ""
    previous = None
    for item in row.items:
        if isinstance(item, Atom):
            text += ("" if _run_together(previous, item) else " ") + _atom(item)
        previous = item
    return re.sub("( ?,)+", ",", " ".join(text.split()))


def _run_together(left: object, right: Atom) -> bool:
    """The digits of a number do, and the upright letters of a name."""
    if not isinstance(left, Atom) or left.sub or left.sup:
        return False
    pair = "".join(atom.nucleus.char if isinstance(atom.nucleus, atoms.Sign) else "?" for atom in (left, right))
    return bool(re.fullmatch("[0-9.]{2}|[a-zA-Z]{2}", pair))


def _closed(opening: str, body: str, name: str) -> str:
    return f"{opening} {body}, end {name}," if " " in body else f"{opening} {body}"


def _atom(atom: Atom) -> str:
    words = [_nucleus(atom.nucleus)]
    sub, sup = (spoken(script) if script else "" for script in (atom.sub, atom.sup))
    if atom.limits == "always":
        words += [f"with {script} {side}," for script, side in ((sub, "below"), (sup, "above")) if script]
    elif atom.kind == "op" and sub and words[0] != "log":
        words.append(f"from {sub} to {sup} of" if sup else f"over {sub} of")
    else:
        if sub:
            words.append(_closed("sub", sub, "sub"))
        if sup:
            words.append(_POWERS.get(sup) or _closed("to the power", sup, "power"))
    return " ".join(words)


def _nucleus(nucleus: Nucleus) -> str:
    match nucleus:
        case Row():
            return spoken(nucleus)
        case atoms.Sign() | atoms.Delimiter() | atoms.Arrow():
            return _sign(nucleus.char)
        case atoms.Words():
            return unicodedata.normalize("NFKC", nucleus.text)
        case atoms.Fraction(above, below, ruled):
            parts = [spoken(above), spoken(below)]
            both = (" over " if ruled else " above ").join(parts)
            return f"the fraction {both}, end fraction," if ruled and " " in "".join(parts) else both
        case atoms.Root(body, index):
            return _closed(f"root {spoken(index)} of" if index.items else "the square root of", spoken(body), "root")
        case atoms.Fenced(left, body, right):
            return f"{_sign(left)} {spoken(body)} {_sign(right)}"
        case atoms.Accented(body, char):
            return f"{spoken(body)} {_ACCENT_NAMES[char]}"
        case atoms.Decorated(name, body):
            return _words("decorations").get(name, "{}").format(spoken(body))
        case atoms.Prescripts(body, sub, sup):
            scripts = " ".join(f"{word} {spoken(row)}" for word, row in (("sub", sub), ("super", sup)) if row.items)
            return f"{spoken(body)} preceded by {scripts},"
        case atoms.Choice(rows):
            return spoken(rows[atoms.TEXT])
        case atoms.Table():
            return _table(nucleus)
        case _:
            assert_never(nucleus)


def _table(table: atoms.Table) -> str:
    separator = " " if table.layout.style == atoms.DISPLAY else ", "
    rows = [separator.join(filter(None, map(spoken, row))) for row in table.rows]
    if table.layout.style != atoms.TEXT or len(rows) == 1:
        return "; ".join(rows)
    return " ".join(f"row {number}: {row};" for number, row in enumerate(rows, 1))


@cache
def _sign(char: str) -> str:
    signs = _words("signs")
    if char in signs:
        return signs[char]
    plain = unicodedata.normalize("NFKC", char)
    alphabets = [word for part, word in _words("alphabets").items() if part in unicodedata.name(char, "")]
    if plain in signs or (plain.isalnum() and plain.isascii()):
        return " ".join([*alphabets, signs.get(plain, plain)])
    name = unicodedata.name(plain if len(plain) == 1 else char, char).lower()
    if plain.isalpha():
        return " ".join([*alphabets, re.sub("greek |small |letter ", "", name)])
    return name
