"""The commands that take arguments or change the state: a function for each kind, and at the end their table."""

import re
import unicodedata
from dataclasses import replace

from hwlab.maths import atoms
from hwlab.maths.atoms import (
    Atom,
    Colour,
    Decorated,
    Face,
    Item,
    Kind,
    Row,
    Sign,
    Space,
    Style,
    Words,
    grouped,
    only_atom,
)
from hwlab.maths.parse.parser import Command, Parser, fraction, maths_in_text
from hwlab.maths.parse.text_mode import FACE_COMMANDS, read_length, read_space
from hwlab.maths.parse.tokens import MathsError, Token, enclose, respell, tokenize
from hwlab.maths.signs.alphabets import ALPHABETS, SWITCHES, styled
from hwlab.maths.signs.colours import read_colour
from hwlab.maths.signs.symbols import (
    ACCENTS,
    ARROWS,
    DELIMITERS,
    SYMBOLS,
    WIDE_ACCENTS,
    typed,
)
from hwlab.maths.signs.vocabulary import DECORATIONS, ROW_ENDS

_STYLES = {r"\displaystyle": 0, r"\textstyle": 1, r"\scriptstyle": 2, r"\scriptscriptstyle": 3}
_KINDS: dict[str, Kind] = {
    r"\mathord": "ord",
    r"\mathop": "op",
    r"\mathbin": "bin",
    r"\mathrel": "rel",
    r"\mathopen": "open",
    r"\mathclose": "close",
    r"\mathpunct": "punct",
    r"\mathinner": "inner",
}
_SIDES: dict[str, Kind] = {"": "ord", "l": "open", "r": "close", "m": "rel"}
_BIG = {
    f"\\{name}{side}": (size, kind)
    for name, size in (("big", 1.2), ("Big", 1.8), ("bigg", 2.4), ("Bigg", 3.0))
    for side, kind in _SIDES.items()
}
_SHARES = {"l": 0.0, "c": 0.5, "r": 1.0}  # of the spare width, before the body
_BRACES = {r"\overbrace", r"\underbrace", r"\overbracket", r"\underbracket"}


def _alphabet(parser: Parser, command: str) -> Atom:
    row = parser.in_font(replace(parser.font, alphabet=ALPHABETS[command], command=command), command)
    if command == r"\mathit" and len(row.items) > 1:
        word = "".join(_letter_of(item) or " " for item in row.items)
        if " " not in word:  # the letters of maths stand too far apart to make a word
            return Atom(Words(word, Face(italic=True, bold=parser.font.bold)))
    return grouped(row)


def _switch(parser: Parser, command: str) -> list[Item]:
    parser.font = replace(parser.font, alphabet=SWITCHES[command], command=command)
    return []


def _bold(parser: Parser, command: str) -> list[Item]:
    row = parser.in_font(replace(parser.font, bold=True), command)
    only = only_atom(row)
    return [only if only and only.sub is None and only.sup is None else Atom(row)]


def _operator(parser: Parser, command: str) -> Atom:
    starred = parser.stream.accept("*")
    outer, parser.in_name = parser.in_name, True
    name = parser.in_font(replace(parser.font, alphabet="upright", command=command), command)
    parser.in_name = outer
    return Atom(name, "op", limits="display" if starred else "never")


def _of_kind(parser: Parser, command: str) -> Atom:
    atom = grouped(parser.argument(command), _KINDS[command])
    atom.limits = "display" if atom.kind == "op" else "never"
    return atom


def _style(parser: Parser, command: str) -> Style:
    return Style(_STYLES[command])


def _frac(parser: Parser, command: str) -> Atom:
    atom = fraction(parser.argument(command), parser.argument(command))
    if command == r"\frac":
        return atom
    return Atom(Row([Style(atoms.DISPLAY if command == r"\dfrac" else atoms.TEXT), atom]))


def _general_fraction(parser: Parser, command: str) -> Atom:
    stream = parser.stream
    left, right, thickness, style = (stream.name(command) or "." for _ in range(4))
    if left not in DELIMITERS or right not in DELIMITERS or style not in (".", "0", "1", "2", "3"):
        raise stream.error(r"\genfrac takes two delimiters, a thickness, a style from 0 to 3, and the two parts")
    ruled = thickness == "." or stream.length(thickness, command) > 0
    atom = fraction(parser.argument(command), parser.argument(command), ruled, DELIMITERS[left], DELIMITERS[right])
    return atom if style == "." else Atom(Row([Style(int(style)), atom]))


def _root(parser: Parser, command: str) -> Atom:
    stream = parser.stream
    index = parser.parsed(stream.option(command) if command == r"\sqrt" else stream.until(r"\of", r"\root has no \of"))
    return Atom(atoms.Root(parser.argument(command), index))


def _left(parser: Parser, command: str) -> Atom:
    left = parser.delimiter(command)
    opened = parser.stream.line
    body = parser.row(fenced=True)
    if parser.stream.peek() != r"\right":
        where = " in its cell; use \\right. or \\bigl" if parser.stream.peek() in ("&", *ROW_ENDS) else ""
        raise MathsError(rf"\left has no \right{where}", opened)
    return Atom(atoms.Fenced(left, body, parser.delimiter(parser.stream.take())), "inner")


def _middle(parser: Parser, command: str) -> Atom:
    if not parser.fenced:
        raise parser.stream.error(r"\middle must stand between \left and \right")
    return Atom(atoms.Delimiter(parser.delimiter(command), None))


def _big(parser: Parser, command: str) -> Atom:
    size, kind = _BIG[command]
    return Atom(atoms.Delimiter(parser.delimiter(command), size), kind)


def _paired(parser: Parser, command: str) -> list[Item]:
    """What \\DeclarePairedDelimiter defines: plain, starred to grow, or with a size as its option."""
    stream = parser.stream
    start = len(stream.taken) - 1
    left, right = stream.argument(command), stream.argument(command)
    opening, closing = r"\mathopen", r"\mathclose"
    if stream.accept("*"):
        opening, closing = r"\left", r"\right"
    else:
        size = stream.spelled(stream.option(command) or [])
        if size:
            opening, closing = size + "l", size + "r"
    body = stream.argument("a paired delimiter")
    stream.substitute(start, [Token(opening, stream.line), *left, *body, Token(closing, stream.line), *right])
    return []


def _accent(parser: Parser, command: str) -> Atom:
    wide = command in WIDE_ACCENTS
    return Atom(atoms.Accented(parser.argument(command), (WIDE_ACCENTS if wide else ACCENTS)[command], wide))


def _decorated(parser: Parser, command: str) -> Atom:
    if command == r"\vcenter":  # TeX's takes only a box
        respell(parser.stream.taken[-1:], r"\onaxis")
    return Atom(Decorated(DECORATIONS[command], parser.argument(command)))


def _displayed_argument(parser: Parser, command: str) -> Row:
    return Row([Style(atoms.DISPLAY), *parser.argument(command).items])


def _boxed(parser: Parser, command: str) -> Atom:
    return Atom(Decorated("texboxed", _displayed_argument(parser, command)))


def _brace(parser: Parser, command: str) -> Atom:
    while command.endswith("bracket") and parser.stream.option(command) is not None:
        continue  # the thickness and height of the bracket
    return Atom(Decorated(command[1:], _displayed_argument(parser, command)), "op", limits="always")


def _smash(parser: Parser, command: str) -> Atom:
    side = parser.stream.spelled(parser.stream.option(command) or [])
    name = {"t": "texsmashtop", "b": "texsmashbottom"}.get(side, "texsmash")
    return Atom(Decorated(name, parser.argument(command)))


def _rule(parser: Parser, command: str) -> Atom:
    stream = parser.stream
    lift = stream.spelled(stream.option(command) or tokenize("0pt"))
    lengths = [stream.length(text, command) for text in (lift, stream.name(command), stream.name(command))]
    return Atom(Decorated("texrule", Row(), tuple(lengths)))


def _stacked(parser: Parser, command: str) -> Atom:
    script, base = parser.argument(command, small=True), parser.argument(command)
    atom = grouped(base, "op")
    atom.limits = "always"
    if command == r"\overset":
        atom.sup = script
    else:
        atom.sub = script
    return Atom(Row([atom]), _kind_of(base))


def _arrow(parser: Parser, command: str) -> Atom:
    below = parser.parsed(parser.stream.option(command))
    above = parser.argument(command)
    arrow = Atom(atoms.Arrow(ARROWS[command]), "op", limits="always")
    arrow.sup = Row([Space(0.45), Atom(above), Space(0.45)])
    arrow.sub = Row([Space(0.45), Atom(below), Space(0.45)]) if below.items else None
    return Atom(Row([arrow]), "rel")


def _prescript(parser: Parser, command: str) -> Atom:
    sup, sub = parser.argument(command), parser.argument(command)
    return Atom(atoms.Prescripts(parser.argument(command), sub, sup))


def _sideset(parser: Parser, command: str) -> Atom:
    sides = []
    for _ in range(2):
        row = parser.argument(command)
        side = only_atom(row) if row.items else Atom(Row())
        if side is None or side.nucleus != Row():
            raise parser.stream.error(r"\sideset takes only scripts, as in \sideset{_a}{^b}\sum")
        sides.append(side)
    left, right = sides
    base = atoms.Prescripts(_displayed_argument(parser, command), left.sub or Row(), left.sup or Row())
    return Atom(Row([Atom(base, "ord", right.sub, right.sup)]), "op", limits="display")


def _not(parser: Parser, command: str) -> Atom | list[Item]:
    if parser.stream.peek_unexpanded() in (r"\implies", r"\impliedby", r"\iff"):
        respell(parser.stream.taken[-1:], r"\struckarrow")
        spaced = parser.argument(command).items
        return [Atom(Decorated("texnot", Row([item])), "rel") if isinstance(item, Atom) else item for item in spaced]
    row = parser.field(command, braced=False)
    only = only_atom(row)
    if only and isinstance(only.nucleus, Sign):
        struck = unicodedata.normalize("NFC", only.nucleus.char.replace("|", "∣") + "\u0338")
        if len(struck) == 1:
            return Atom(styled(struck, parser.font), "rel")
    return Atom(Decorated("texnot", row), "rel")


def _dots(parser: Parser, command: str) -> list[Item]:
    """amsmath centres them before an operator or a relation."""
    following = parser.stream.peek()
    sign = SYMBOLS.get(following) or (typed(following) if len(following) == 1 else None)
    centred = following in (r"\not", r"\mathbin", r"\mathrel") or (sign and sign[1] in ("bin", "rel", "op"))
    return [parser.sign("⋯" if centred else "…", "inner")]


def _space(parser: Parser, command: str) -> Space:
    return read_space(parser.stream, command)


def _colour(parser: Parser, command: str) -> Colour:
    return read_colour(parser.stream, command)


def _coloured(parser: Parser, command: str) -> Atom:
    colour = _colour(parser, command)
    return Atom(Row([colour, *parser.argument(command).items]))


def _shaded(parser: Parser, command: str) -> Atom:
    frame = _colour(parser, command).code[1:] if command == r"\fcolorbox" else ""
    fill = _colour(parser, command).code[1:]
    return Atom(Decorated("texshaded", Row([_text(parser, r"\text")]), tuple(bytes.fromhex(fill + frame))))


def _raised(parser: Parser, command: str) -> Atom:
    stream = parser.stream
    lift = stream.length(stream.name(command), command)
    if stream.option(command) is not None:
        raise stream.error(rf"{command} takes no height or depth here: put it inside \smash")
    return Atom(Decorated("texraised", Row([_text(parser, r"\text")]), (lift,)))


def _shifted(parser: Parser, command: str) -> list[Item]:
    """MathJax moves anything, and TeX only a box."""
    stream = parser.stream
    start = len(stream.taken) - 1
    forth = read_length(stream, command).lstrip("+")
    back = forth[1:] if forth.startswith("-") else "-" + forth
    if command in (r"\lower", r"\moveleft"):
        forth, back = back, forth
    distance = stream.length(forth, command)
    opening = stream.taken[start:]
    body = parser.argument(command)
    if command in (r"\raise", r"\lower"):
        respell(opening, rf"\raisebox{{{forth}}}{{\ensuremath")
        enclose(stream.taken[start:], "", "}")
        return [Atom(Decorated("texraised", Row([maths_in_text(body)]), (distance,)))]
    respell(opening, rf"\hspace{{{forth}}}")
    enclose(stream.taken[start:], "", rf"\hspace{{{back}}}")
    return [Space(distance, scales=False), grouped(body), Space(-distance, scales=False)]


def _of_width(parser: Parser, command: str) -> Atom:
    stream = parser.stream
    width = stream.spelled(stream.option(command) or [])
    side = stream.spelled(stream.option(command) or []) or "c"
    if side not in _SHARES:
        raise stream.error(f"{command} takes l, c or r after its width, got {side!r}")
    body = parser.argument(command)
    return Atom(Decorated("texwidened", body, (stream.length(width, command), _SHARES[side])) if width else body)


def _by_number(parser: Parser, command: str) -> list[Item]:
    """MathJax's \\unicode{x3b1}."""
    stream = parser.stream
    start = len(stream.taken) - 1
    number = stream.name(command)
    char = ""
    if re.fullmatch("x[0-9a-fA-F]{1,5}|[0-9]{1,6}", number):
        char = chr(int(number[1:], 16) if number[0] == "x" else int(number))
    if char.isascii() or not char.isprintable():
        raise stream.error(f"{command} takes the number of a sign beyond ASCII, such as x3b1, got {number!r}")
    stream.substitute(start, [Token(char, stream.line)]).amend()
    return []


def _css(parser: Parser, command: str) -> Atom:
    """MathJax's \\style{color:red}{x}."""
    stream = parser.stream
    start = len(stream.taken) - 1
    rule = stream.name(command)
    key, _, colour = rule.removesuffix(";").partition(":")
    if key != "color":
        raise stream.error(f"{command} takes only a colour, such as color:red, got {rule!r}")
    stream.substitute(start, tokenize(rf"\textcolor{{{colour}}}", stream.line)).amend()
    return _coloured(parser, stream.take())


def _choice(parser: Parser, command: str) -> Atom:
    return Atom(atoms.Choice([parser.argument(command) for _ in range(4)]))


def _ensured(parser: Parser, command: str) -> list[Item]:
    start = len(parser.stream.taken) - 1
    parser.stream.substitute(start, parser.stream.argument(command))
    return []


def _begin(parser: Parser, command: str) -> Atom:
    return parser.tables.environment()


def _text(parser: Parser, command: str) -> Atom:
    return parser.text_mode.argument(command, Face())


def _kind_of(row: Row) -> Kind:
    """What \\overset and its like take over from their base."""
    kinds = {item.kind for item in row.items if isinstance(item, Atom)}
    return kinds.pop() if kinds in ({"bin"}, {"rel"}) else "ord"


def _letter_of(item: Item) -> str | None:
    if not isinstance(item, Atom) or not isinstance(item.nucleus, Sign) or item.sub or item.sup:
        return None
    letter = unicodedata.normalize("NFKC", item.nucleus.char)
    return letter if letter.isascii() and letter.isalnum() else None


COMMANDS: dict[str, Command] = {
    **dict.fromkeys(ALPHABETS, _alphabet),
    **dict.fromkeys(SWITCHES, _switch),
    **dict.fromkeys(FACE_COMMANDS, _text),
    **dict.fromkeys(_KINDS, _of_kind),
    **dict.fromkeys(_STYLES, _style),
    **dict.fromkeys(_BIG, _big),
    **dict.fromkeys([*ACCENTS, *WIDE_ACCENTS], _accent),
    **dict.fromkeys(DECORATIONS, _decorated),
    **dict.fromkeys(_BRACES, _brace),
    **dict.fromkeys(ARROWS, _arrow),
    **dict.fromkeys([r"\overset", r"\underset"], _stacked),
    **dict.fromkeys([r"\hspace", r"\mspace", r"\kern", r"\mkern", r"\hskip", r"\mskip"], _space),
    **dict.fromkeys([r"\frac", r"\dfrac", r"\tfrac"], _frac),
    **dict.fromkeys([r"\raise", r"\lower", r"\moveleft", r"\moveright"], _shifted),
    r"\begin": _begin,
    r"\boldsymbol": _bold,
    r"\boxed": _boxed,
    r"\color": _colour,
    r"\colorbox": _shaded,
    r"\dots": _dots,
    r"\ensuremath": _ensured,
    r"\fcolorbox": _shaded,
    r"\genfrac": _general_fraction,
    r"\left": _left,
    r"\mathchoice": _choice,
    r"\mathmakebox": _of_width,
    r"\middle": _middle,
    r"\not": _not,
    r"\operatorname": _operator,
    r"\paireddelimiter": _paired,
    r"\prescript": _prescript,
    r"\raisebox": _raised,
    r"\root": _root,
    r"\rule": _rule,
    r"\sideset": _sideset,
    r"\smash": _smash,
    r"\sqrt": _root,
    r"\style": _css,
    r"\textcolor": _coloured,
    r"\unicode": _by_number,
}
