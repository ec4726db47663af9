"""What MathJax allows and TeX forbids, rewritten as TeX. The parser and pdfLaTeX both read the result."""

import re
from dataclasses import dataclass, field

from hwlab.maths.parse.tokens import TOKEN, WORD, join
from hwlab.maths.signs.alphabets import ALPHABETS
from hwlab.maths.signs.symbols import ACCENTS, SYMBOLS, WIDE_ACCENTS

_LENGTH = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+) *[a-z]{2}"
_SPACE = re.compile(rf"(?<!\\)\\(hspace|mspace|kern|mkern|hskip|mskip) *(\{{ *)?({_LENGTH})(?(2) *\}})")
_BRACED_LENGTH = re.compile(rf"(?<!\\)(\\above) *\{{ *({_LENGTH}) *\}}")
_SHIFT = re.compile(rf"(?<!\\)(\\(?:raise|lower|moveleft|moveright)) *({_LENGTH})")
_SHIFTS = {
    r"\raise": r"\raisebox{%(by)s}{\ensuremath{%(body)s}}",
    r"\lower": r"\raisebox{%(back)s}{\ensuremath{%(body)s}}",
    r"\moveright": r"\hspace{%(by)s}{%(body)s}\hspace{%(back)s}",
    r"\moveleft": r"\hspace{%(back)s}{%(body)s}\hspace{%(by)s}",
}
_SMALL = r"{\substack{%s}}"
_FULL = r"{\begin{gathered}%s\end{gathered}}"
_AS_IT_IS = "{%s}"
_STYLES = r"""
    \boldsymbol \bm \pmb \mathds \mathbbm \operatorname \text \textrm \textbf \textit \textsf \texttt \mbox \hbox
"""
# For each argument of a command, how its lines are stacked if it has several.
_ARGUMENTS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(["_", "^"], (_SMALL,)),
    # Authors redefine these, as in \vec{1 \\ 2}.
    **dict.fromkeys([*ALPHABETS, *ACCENTS, *WIDE_ACCENTS, *_STYLES.split()], (_AS_IT_IS,)),
    **dict.fromkeys([r"\boxed", r"\sqrt", r"\overline", r"\underline", r"\overbrace", r"\underbrace"], (_FULL,)),
    **dict.fromkeys([r"\frac", r"\dfrac", r"\tfrac", r"\binom", r"\dbinom", r"\tbinom"], (_FULL, _FULL)),
    **dict.fromkeys([r"\overset", r"\underset", r"\stackrel"], (_SMALL, _FULL)),
}
_OPTIONS = {r"\sqrt": "[", r"\operatorname": "*"}
_TAKERS = "|".join(map(re.escape, [*_ARGUMENTS, r"\mathop"]))
_TAKEN_BEFORE_LIMITS = re.compile(rf"(?<!\\)({_TAKERS}) *(\\[a-zA-Z]+|[=<>+])(?= *\\limits)")
_INFIX_SIGNS = {*"=<>+", *(name for name, (_, kind) in SYMBOLS.items() if kind in ("bin", "rel"))}


@dataclass
class _Piece:
    """A token, a group, or a command with its arguments."""

    tex: str
    before: str = ""  # white space
    is_call: bool = False
    has_lines: bool = False  # a group with a \\ of its own, and no &


@dataclass
class _Group:
    pieces: list[_Piece] = field(default_factory=list)  # from the last to the first
    environments: int = 0
    own_tokens: set[str] = field(default_factory=set)  # outside its groups and environments
    end: str = ""  # white space

    def closed(self) -> str:
        first = [_stacked(piece, _FULL) for piece in self.pieces[-1:]]
        return _joined(first + self.pieces[-2::-1]) + self.end


def as_tex(tex: str) -> str:
    """Line breaks stay, so that faults keep their lines. What makes no sense is left for the parser to name."""
    tex = _SPACE.sub(_in_its_unit, tex)
    tex = _BRACED_LENGTH.sub(r"\1 \2 ", tex)
    tex = _SHIFT.sub(r"\1{\2}", tex)
    tex = _TAKEN_BEFORE_LIMITS.sub(r"\1{\2}", tex)  # in \sum_+\limits, the + is no operator
    # Read from the end, a command meets its arguments when they are complete.
    groups = [_Group()]
    for token in reversed(TOKEN.findall(tex)):
        group = groups[-1]
        if token == "}":
            groups.append(_Group())
        elif token == "{" and len(groups) > 1:
            groups.pop()
            has_lines = "\\\\" in group.own_tokens and "&" not in group.own_tokens
            groups[-1].pieces.append(_Piece(f"{{{group.closed()}}}", has_lines=has_lines))
        elif token.isspace() and group.pieces:
            group.pieces[-1].before = token + group.pieces[-1].before
        elif token.isspace():
            group.end = token + group.end
        else:
            group.environments += {r"\end": 1, r"\begin": -1}.get(token, 0)
            if not group.environments:
                group.own_tokens.add(token)
            group.pieces.append(_piece(token, group.pieces))
    return groups[0].closed() if len(groups) == 1 else tex


def _in_its_unit(found: re.Match[str]) -> str:
    """TeX has one set of commands for mu and one for other units, and braces only after \\hspace and \\mspace."""
    command, brace, length = found.groups()
    in_mu = length.endswith("mu")
    if in_mu == command.startswith("m") and bool(brace) == command.endswith("space"):
        return found[0]
    return rf"\{'m' if in_mu else 'h'}space{{{length}}}"


def _piece(token: str, following: list[_Piece]) -> _Piece:
    """Takes out of `following`, whose next piece is its last, what belongs to this token."""
    if token in _ARGUMENTS and len(following) >= len(_ARGUMENTS[token]) and following[-1].tex != _OPTIONS.get(token):
        arguments = [_as_argument(following.pop(), stack) for stack in _ARGUMENTS[token]]
        return _Piece(_joined([_Piece(token), *arguments]), is_call=token not in ("_", "^"))
    if token in _SHIFTS and len(following) >= 2 and re.fullmatch(rf"\{{{_LENGTH}\}}", following[-1].tex):
        length, body = following.pop(), following.pop()
        by = length.tex[1:-1].lstrip("+")
        back = by[1:] if by.startswith("-") else "-" + by
        return _Piece(_SHIFTS[token] % {"by": by, "back": back, "body": _joined([body])}, is_call=True)
    if token in _INFIX_SIGNS and following and following[-1].tex == r"\limits":
        limits = [following.pop()]
        while following and following[-1].tex[0] in "_^":
            limits.append(following.pop())
        operator = rf"\mathop{{{token}}}{_joined(limits)}"
        is_relation = token in ("=", "<", ">") or (token in SYMBOLS and SYMBOLS[token][1] == "rel")
        return _Piece(rf"\mathrel{{{operator}}}" if is_relation else operator)
    may_take_it = token in ("]", "*") or (WORD.fullmatch(token) and token not in SYMBOLS)
    if following and not may_take_it:
        following[-1] = _stacked(following[-1], _FULL)
    return _Piece(token)


def _as_argument(piece: _Piece, stack: str) -> _Piece:
    return _Piece(f"{{{piece.tex}}}", piece.before) if piece.is_call else _stacked(piece, stack)


def _stacked(piece: _Piece, stack: str) -> _Piece:
    return _Piece(stack % piece.tex[1:-1], piece.before) if piece.has_lines else piece


def _joined(pieces: list[_Piece]) -> str:
    return join([text for piece in pieces for text in (piece.before, piece.tex)])
