"""Atoms to Typst.

Typst sets scripts, fractions, roots, accents and delimiters. The spaces between atoms are TeX's, and are written out,
which also stops Typst from adding its own. Every sign is escaped, so none of them can be read as Typst's syntax.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import assert_never

from hwlab.maths import atoms
from hwlab.maths.atoms import DISPLAY, SCRIPT, SCRIPT_SCRIPT, TEXT, Atom, Colour, Kind, Nucleus, Row, Sign, Space, Style
from hwlab.maths.output.speech import spoken
from hwlab.maths.parse.tokens import MathsError

_KINDS: tuple[Kind, ...] = ("ord", "op", "bin", "rel", "open", "close", "punct", "inner")
# The TeXbook, page 170: mu between a left kind (row) and a right kind (column). In scripts only those marked ! remain.
_SPACING = [
    row.split()
    for row in (
        "0  3! 4  5  0  0  0  3",
        "3! 3! 0  5  0  0  0  3",
        "4  4  0  0  4  0  0  4",
        "5  5  0  0  5  0  0  5",
        "0  0  0  0  0  0  0  0",
        "0  3! 4  5  0  0  0  3",
        "3  3  0  3  3  3  3  3",
        "3  3! 4  5  3  0  3  3",
    )
]
_STYLE_NAMES = ("display", "inline", "script", "sscript")
_SCALES = (1.0, 1.0, 0.7, 0.55)
LONG_PIECE = 24  # characters, after which a line may break at any operator or comma
_DEEPEST_BOXES = 7
_DEEPEST_ADJUSTED = 8  # each adjusted script or fraction nests an equation, and Typst allows few
_MOST_WORK = 150_000  # atoms laid out: some seconds
_DOTS = {"…": ".", "⋯": "⋅"}
_NOTHING = "#box()"
_OVERHANGING = set("𝑁𝑈𝑉𝑊𝑌𝑓𝑟𝐅𝐏𝐕𝐖𝐘𝑽𝑾𝒀𝒱𝒲𝒳𝛾𝜈𝜎𝜏")
_CLOSING = set(")]}|‖⟩⌋⌉")
_UNSEEN = ("texphantom", "texhphantom", "texvphantom")


def typst_string(text: str) -> str:
    """A Typst string literal."""
    return '"' + re.sub(r'[\\"\x00-\x1f\x7f\x85\u2028\u2029]', _escaped, text) + '"'


def _escaped(found: re.Match[str]) -> str:
    return "\\" + found[0] if found[0] in '\\"' else f"\\u{{{ord(found[0]):x}}}"


def said(words: str, equation: str) -> str:
    return f"texsaid({typst_string(words)},{equation})"


def _array(entries: Iterable[object]) -> str:
    return "(" + "".join(f"{entry}," for entry in entries) + ")"


def _number(value: float) -> str:
    return f"{value:.3f}".rstrip("0").rstrip(".")


def _space(em: float) -> str:
    return f"#h({_number(em)}em)"


def _kinds(row: list[Atom]) -> list[Kind]:
    """A binary operator that lacks an operand is an ordinary sign, as in -x."""
    kinds: list[Kind] = []
    for atom in row:
        kind = atom.kind
        if kind == "bin" and (not kinds or kinds[-1] in ("bin", "op", "rel", "open", "punct")):
            kind = "ord"
        if kind in ("rel", "close", "punct") and kinds[-1:] == ["bin"]:
            kinds[-1] = "ord"
        kinds.append(kind)
    if kinds[-1:] == ["bin"]:
        kinds[-1] = "ord"
    return kinds


def _gap(left: Kind, right: Kind, style: int) -> float:
    entry = _SPACING[_KINDS.index(left)][_KINDS.index(right)]
    return int(entry[0]) / 18 if style < SCRIPT or entry.endswith("!") else 0.0


def _plain_char(atom: Atom) -> str:
    """The letter or digit that this atom is, if it is nothing more."""
    sign = atom.nucleus
    if not isinstance(sign, Sign) or sign.heavy or sign.roundhand or atom.sub or atom.sup or atom.kind != "ord":
        return ""
    return sign.char if sign.char.isalnum() else ""


def _script_style(style: int) -> int:
    return SCRIPT if style < SCRIPT else SCRIPT_SCRIPT


def _in_style(code: str, style: int, cramped: bool = False) -> str:
    return f"{_STYLE_NAMES[style]}({code},cramped:#{str(cramped).lower()})"


@dataclass
class _Part:
    code: str
    space_before: str  # "" between letters, which need no separation
    may_break_before: bool = False
    word: str = ""  # upright letters, which are set as one string


def _joined(parts: list[_Part]) -> str:
    return "".join(part.space_before + part.code for part in parts)


class Writer:
    """Writes one formula, and notes the characters that it shows."""

    def __init__(self) -> None:
        self.shown: list[str] = []
        self._layouts = 1  # how often Typst will lay out what is being written
        self._work = 0
        self._depth = 0  # of the atom that is being written

    @contextmanager
    def _measured(self) -> Iterator[None]:
        """prelude.typ measures what is written here twice before placing it, so the work triples at each level."""
        self._layouts *= 3
        if self._layouts > 3**_DEEPEST_BOXES:
            raise MathsError(f"environments, boxes and binomials are nested more than {_DEEPEST_BOXES} deep")
        yield
        self._layouts //= 3

    @property
    def reading(self) -> str:
        return " ".join(unicodedata.normalize("NFKC", "".join(self.shown)).split())

    def pieces(self, row: Row) -> list[str]:
        """An inline formula, cut after each relation that no bracket encloses, and wherever a piece grows long."""
        pieces = [""]
        for part in self._parts(row, TEXT):
            pieces[-1] += part.space_before
            if part.may_break_before:
                pieces.append("")
            pieces[-1] += part.code
        return pieces

    def row(self, row: Row, style: int) -> str:
        return _joined(self._parts(row, style)) or _NOTHING

    def table(self, table: atoms.Table, style: int | None = None) -> str:
        """The dictionary that prelude.typ lays out."""
        is_display = style is None
        is_one_line = is_display and len(table.rows) == 1 and len(table.columns) == 1
        style = table.layout.style if style is None else style
        rows = []
        for row in table.rows:
            cells = []
            for cell in row:
                with nullcontext() if is_one_line else self._measured():
                    equation = f"${_in_style(self.row(cell, style), style)}$"
                cells.append(said(spoken(cell), equation) if is_display else equation)
                self.shown.append(" ")
            rows.append(_array(cells))
        entries = {
            "rows": _array(rows),
            "columns": typst_string(table.columns),
            "gaps": _array(map(_number, table.gaps)),
            "pitch": _number(table.layout.pitch),
            "clearance": _number(table.layout.clearance),
        }
        if any(table.skips):
            entries["skips"] = _array(map(_number, table.skips))
        if any(table.bars) or any(table.rules):
            entries |= {"bars": _array(table.bars), "rules": _array(table.rules)}
        entries |= {flag: "true" for flag in ("struts", "staggered", "spread") if getattr(table.layout, flag)}
        return "(" + ",".join(f"{key}:{value}" for key, value in entries.items()) + ")"

    def _parts(self, row: Row, outer: int) -> list[_Part]:
        kinds = iter(_kinds([item for item in row.items if isinstance(item, Atom)]))
        parts: list[_Part] = []
        style, colour = outer, ""
        previous: Kind | None = None
        after_letter = False
        space = 0.0
        brackets = 0
        length = 0  # in characters, since the last place where a line may break
        for item in row.items:
            if isinstance(item, Space):
                space += item.width * (_SCALES[style] if item.scales else 1) / _SCALES[outer]
                self.shown.append(" " if item.width > 0.1 else "")
            elif isinstance(item, Style):
                style = item.level
            elif isinstance(item, Colour):
                colour = item.code
            else:
                kind = next(kinds)
                if previous:
                    space += _gap(previous, kind, style) * _SCALES[style] / _SCALES[outer]
                if previous == "op" and kind in ("ord", "op"):
                    self.shown.append(" ")
                start = len(self.shown)
                code = self._atom(item, style)
                char = _plain_char(item) if style == outer and not colour else ""
                if style != outer:
                    code = _in_style(code, style)
                if colour:
                    code = f'texcolour({code},#"{colour}")'
                touches = not space and (not parts or (after_letter and bool(char)))
                word = char if char.isascii() else ""
                if touches and word and parts and parts[-1].word and parts[-1].word.isalpha() == word.isalpha():
                    parts[-1].word += word
                    parts[-1].code = typst_string(parts[-1].word)
                else:
                    after_relation = previous == "rel" and kind != "rel" and brackets <= 0
                    may_break = after_relation or (previous in ("bin", "punct", "rel") and length > LONG_PIECE)
                    length = 0 if may_break else length
                    parts.append(_Part(code, "" if touches else _space(space), may_break, word))
                if isinstance(item.nucleus, Sign | atoms.Delimiter) and item.nucleus.char not in ("!", "?"):
                    brackets += {"open": 1, "close": -1}.get(kind, 0)
                length += sum(map(len, self.shown[start:]))
                previous, after_letter, space = kind, bool(char), 0.0
        if space:
            parts.append(_Part(_NOTHING, _space(space)))
        return parts

    def _atom(self, atom: Atom, style: int) -> str:
        self._work += self._layouts
        if self._work > _MOST_WORK:
            raise MathsError("the formula is too large to set: split it, or nest fewer environments and boxes")
        self._depth += 1
        code = self._with_scripts(self._nucleus(atom.nucleus, style), atom, style)
        self._depth -= 1
        return code

    def _with_scripts(self, base: str, atom: Atom, style: int) -> str:
        if atom.sub is None and atom.sup is None:
            return base
        above_and_below = atom.limits == "always" or (atom.limits == "display" and style == DISPLAY)
        if above_and_below:
            return self._attach(f"limits({base})", style, b=atom.sub, t=atom.sup)
        sign = atom.nucleus if isinstance(atom.nucleus, Sign) and not atom.nucleus.heavy else Sign("")
        if sign.char in _OVERHANGING and atom.sub and not atom.sup and self._depth <= _DEEPEST_ADJUSTED:
            smaller = _script_style(style)
            return f"attach({base},br:#textucked(${_in_style(self.row(atom.sub, smaller), smaller, cramped=True)}$))"
        if sign.char in _CLOSING:
            base = typst_string(sign.char)  # as text it takes its scripts where a letter does, and not at its ends
        return self._attach(base, style, br=atom.sub, tr=atom.sup)

    def _attach(self, base: str, style: int, **scripts: Row | None) -> str:
        smaller = _script_style(style)
        given = [f",{place}:{self.row(row, smaller)}" for place, row in scripts.items() if row and row.items]
        return f"attach({base}{''.join(given)})" if given else base

    def _nucleus(self, nucleus: Nucleus, style: int) -> str:
        match nucleus:
            case Row():
                return self.row(nucleus, style)
            case Sign():
                return self._sign(nucleus, style)
            case atoms.Words():
                return self._words(nucleus)
            case atoms.Fraction():
                return self._fraction(nucleus, style)
            case atoms.Root(body, index):
                degree = self.row(index, SCRIPT_SCRIPT) if index.items else "#none"
                self.shown.append("√")
                return f"root({degree},{self.row(body, style)})"
            case atoms.Fenced():
                return self._fenced(nucleus, style)
            case atoms.Delimiter(char, size):
                self.shown.append(char)
                if not char:
                    return _space(0.12) + _NOTHING
                if size is None:
                    return f"mid(\\{char})"
                return f'lr(class("opening",\\{char}),size:#{_number(size / _SCALES[style])}em)'
            case atoms.Accented(body, char, wide):
                width = ("100%+0.4em" if atoms.only_atom(body) else "100%") if wide else "0%"
                return f'accent({self.row(body, style)},#"\\u{{{ord(char):x}}}",dotless:#false,size:#({width}))'
            case atoms.Arrow(char):
                self.shown.append(char)
                return f"stretch(\\{char})"
            case atoms.Decorated():
                return self._decorated(nucleus, style)
            case atoms.Prescripts(body, sub, sup):
                return self._attach(self.row(body, style), style, bl=sub, tl=sup)
            case atoms.Choice(rows):
                return self.row(rows[style], style)
            case atoms.Table():
                inner = nucleus.layout.style
                inner = SCRIPT_SCRIPT if inner == SCRIPT and style == SCRIPT_SCRIPT else inner
                return f'#textable({self.table(nucleus, inner)},"{nucleus.anchor}",{_SCALES[style]})'
            case _:
                assert_never(nucleus)

    def _sign(self, sign: Sign, style: int) -> str:
        self.shown.append(sign.char)
        code = "\\" + sign.char
        if sign.char in _DOTS and style < SCRIPT:  # the font's are closer together than TeX's
            code = _space(0.167).join(["\\" + _DOTS[sign.char]] * 3)
        elif sign.char in "⋮⋱⋰":  # in TeX they make their row taller
            code += "#h(0em)#box(height:1.25em)"
        elif sign.char.isalpha() and sign.char < "\u2100":
            code = f"upright({code})"
        if sign.roundhand:
            code = f"texroundhand({code})"
        return f"texheavy({code})" if sign.heavy else code

    def _words(self, words: atoms.Words) -> str:
        self.shown.append(words.text)
        face = words.face
        flags = {
            "mono": face.family == "mono",
            "bold": face.bold,
            "italic": face.italic,
            "capitals": face.small_capitals,
        }
        if face.family == "sans":
            flags = {"sans": True}
        options = "".join(f",{name}:true" for name, wanted in flags.items() if wanted)
        if face.size != 1:
            options += f",size:{face.size}"
        return f"#texwords({typst_string(words.text)}{options})"

    def _fraction(self, fraction: atoms.Fraction, style: int) -> str:
        smaller = min(style + 1, SCRIPT_SCRIPT)
        with nullcontext() if fraction.ruled else self._measured():
            above = self.row(fraction.above, smaller)
            self.shown.append("/" if fraction.ruled else " ")
            below = self.row(fraction.below, smaller)
        if fraction.ruled and (style == DISPLAY or self._depth > _DEEPEST_ADJUSTED):
            return f"frac({above},{below})"
        if fraction.ruled:
            return (
                f"frac(#texover(${_in_style(above, smaller)}$),#texunder(${_in_style(below, smaller, cramped=True)}$))"
            )
        parts = f"${_in_style(above, smaller)}$,${_in_style(below, smaller)}$"
        return f"#texatop({parts},{str(style == DISPLAY).lower()},{_SCALES[style]})"

    def _fenced(self, fenced: atoms.Fenced, style: int) -> str:
        self.shown.append(fenced.left)
        # The fences count as atoms: a sum after the left one, or a comma before the right one, is spaced by them.
        parts = self._parts(Row([Atom(Row(), "open"), *fenced.body.items, Atom(Row(), "close")]), style)
        self.shown.append(fenced.right)
        parts[0].code = _fence(fenced.left, "opening")
        parts[-1].code = _fence(fenced.right, "closing")
        inside = (item.nucleus for item in fenced.body.items if isinstance(item, Atom))
        is_tall = any(isinstance(part, atoms.Table) and len(part.rows) > 8 for part in inside)
        return f"{'textallfenced' if is_tall else 'texfenced'}({_joined(parts)})"

    def _decorated(self, decorated: atoms.Decorated, style: int) -> str:
        shown = len(self.shown)
        is_native = not decorated.name.startswith("tex")
        with nullcontext() if is_native else self._measured():
            body = self.row(decorated.body, style)
        if decorated.name in _UNSEEN:
            del self.shown[shown:]
        elif decorated.name == "texnot":
            self.shown.append("\u0338")
        if is_native:
            return f"{decorated.name}({body})"
        numbers = "".join(f",{_number(number)}" for number in decorated.numbers)
        return f"#{decorated.name}(${_in_style(body, style)}${numbers})"


def _fence(char: str, side: str) -> str:
    if not char:
        return "#box(width:0.12em)"
    return "\\" + char if char in "()[]{}" else f'class("{side}",\\{char})'
