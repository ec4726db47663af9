"""The author's macros: reading pasted definitions, and expanding them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from hwlab.maths.tokens import WORD, MathsError, Token, join, tokenize
from hwlab.maths.vocabulary import BUILT_IN, UNITS

DEFINITION = re.compile(
    r"\\(?:(?:re)?newcommand|providecommand|def|DeclareMathOperator|DeclarePairedDelimiter)(?![a-zA-Z])"
)
# A body may open with `#[2]#`, its count of arguments, or `#[2=x]#` if the first is optional and x by default.
_SIGNATURE = re.compile(r"#\[([1-9])(?:=(.*?))?\]#", re.DOTALL)
_COMMENT = re.compile(r"(\\.)|%[^\n]*", re.DOTALL)
_LENGTH = re.compile(r"([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+))([a-z]{2})")
_MOST_TOKENS = 200_000


@dataclass(frozen=True)
class Macro:
    body: str
    count: int
    default: str | None


@cache
def read_macro(text: str) -> Macro:
    signature = _SIGNATURE.match(text)
    if signature:
        return Macro(text[signature.end() :], int(signature[1]), signature[2])
    return Macro(text, max(map(int, re.findall(r"(?<!\\)#([1-9])", text)), default=0), None)


def to_em(length: str) -> float | None:
    found = _LENGTH.fullmatch(length.replace(" ", "").replace("−", "-"))
    return float(found[1]) * UNITS[found[2]] if found and found[2] in UNITS else None


class Stream:
    """Tokens to be read. `peek` and `take` expand macros; arguments are read as they were written."""

    def __init__(self, tex: str, macros: Mapping[str, str]) -> None:
        self._pending = tokenize(tex)[::-1]
        self._macros = macros
        self._budget = _MOST_TOKENS
        self.line = 0

    def error(self, message: str) -> MathsError:
        return MathsError(message, self.line)

    def push(self, tokens: list[Token]) -> None:
        self._pending += reversed(tokens)

    def push_group(self, tokens: list[Token]) -> None:
        self.push([Token("{", self.line), *tokens, Token("}", self.line)])

    def peek(self, spaces: bool = False) -> str:
        """The next token, or "" at the end."""
        while self._pending:
            token = self._pending[-1]
            if token.text == " " and not spaces:
                self._pending.pop()
            elif token.text[0] == "\\" and not token.built_in and token.text[1:] in self._macros:
                self._expand(self._macros[token.text[1:]], built_in=False)
            elif token.text in BUILT_IN:
                self._expand(BUILT_IN[token.text], built_in=True)
            else:
                return token.text
        return ""

    def take(self, spaces: bool = False) -> str:
        self.peek(spaces)
        return self.take_unexpanded()

    def peek_unexpanded(self, spaces: bool = False) -> str:
        while not spaces and self._pending and self._pending[-1].text == " ":
            self._pending.pop()
        return self._pending[-1].text if self._pending else ""

    def take_unexpanded(self) -> str:
        if not self._pending:
            return ""
        token = self._pending.pop()
        self.line = token.line
        return token.text

    def accept(self, text: str, spaces: bool = False) -> bool:
        if self.peek_unexpanded(spaces) != text:
            return False
        self.take_unexpanded()
        return True

    def argument(self, command: str) -> list[Token]:
        if self.accept("{"):
            return self._until("}", "a brace is never closed")
        if self.peek_unexpanded() in ("", "}", "&", "\\\\", r"\end", r"\right", "^", "_"):
            raise self.error(f"{command} lacks an argument")
        return [self._pending.pop()]

    def option(self, command: str, spaces: bool = False) -> list[Token] | None:
        """An argument in square brackets, if there is one."""
        return self._until("]", f"the [ after {command} is never closed") if self.accept("[", spaces) else None

    def spelled(self, tokens: list[Token]) -> str:
        """An argument that is a name or a length, with its macros expanded."""
        self.push([*tokens, Token("\ue002", self.line)])
        return join(list(iter(self.take, "\ue002")))

    def name(self, command: str) -> str:
        return self.spelled(self.argument(command))

    def length(self, text: str, command: str) -> float:
        length = to_em(text)
        if length is None or abs(length) > 100:
            raise self.error(f"{command} takes a length such as 6pt or 1em, got {text!r}")
        return length

    def _until(self, closing: str, complaint: str) -> list[Token]:
        tokens: list[Token] = []
        depth = 0
        while self._pending and depth >= 0:
            token = self._pending.pop()
            if token.text == closing and depth == 0:
                return tokens
            depth += {"{": 1, "}": -1}.get(token.text, 0)
            tokens.append(token)
        raise self.error(complaint)

    def _expand(self, definition: str, built_in: bool) -> None:
        name = self.take_unexpanded()
        line = self.line
        macro = read_macro(definition)
        arguments = []
        if macro.default is not None:
            given = self.option(name)
            arguments.append([Token(t.text, line) for t in tokenize(macro.default)] if given is None else given)
        while len(arguments) < macro.count:
            arguments.append(self.argument(name))
        tokens = []
        for token in tokenize(macro.body):
            if token.text[0] == "#" and 0 < int(token.text[1:] or 0) <= macro.count:
                tokens += arguments[int(token.text[1]) - 1]
            else:
                tokens.append(Token(token.text, line, built_in))
        self._budget -= len(tokens) + 10
        if self._budget < 0:
            raise self.error(f"the macro {name} expands without end")
        self.push(tokens)


def read_definitions(text: str) -> dict[str, str]:
    """A run of \\newcommand and its like, as the names and bodies that [macros] in report.toml would hold."""
    stream = Stream(_COMMENT.sub(lambda found: found[1] or "", text), {})
    macros: dict[str, str] = {}
    while stream.peek_unexpanded():
        command = stream.take_unexpanded()
        if not DEFINITION.fullmatch(command):
            raise stream.error(
                f"expected a definition such as \\newcommand, got {command}; leave a blank line before it"
            )
        starred = stream.accept("*")
        name = _source(stream.argument(command)).strip()
        if not WORD.fullmatch(name) and not re.fullmatch(r"\\[0-9]", name):
            raise stream.error(f"{command} takes a name of letters, such as \\norm, got {name!r}")
        body = _body(stream, command, starred)
        if command != r"\providecommand" or not (name[1:] in macros or _is_standard(name)):
            macros[name[1:]] = body
    return macros


def _is_standard(name: str) -> bool:
    from hwlab.maths.parser import is_standard  # which itself needs this module

    return is_standard(name)


def _source(tokens: list[Token]) -> str:
    return re.sub(" +", " ", join([token.text for token in tokens]))


def _body(stream: Stream, command: str, starred: bool) -> str:
    if command == r"\DeclareMathOperator":
        operator = r"\operatorname*" if starred else r"\operatorname"
        return f"{operator}{{{_source(stream.argument(command))}}}"
    if command == r"\DeclarePairedDelimiter":
        left, right = _source(stream.argument(command)), _source(stream.argument(command))
        return rf"\paireddelimiter{{{left}}}{{{right}}}"
    count, default = 0, None
    if command == r"\def":
        while stream.accept(f"#{count + 1}"):
            count += 1
        if stream.peek_unexpanded() != "{":
            raise stream.error(r"\def takes plain arguments here, as in \def\pair#1#2{...}")
    else:
        given = _source(stream.option(command) or [Token("0")]).strip()
        if not re.fullmatch("[0-9]", given):
            raise stream.error(f"{command} takes a count of arguments from 0 to 9, got {given!r}")
        count, default = int(given), stream.option(command)
    body = _source(stream.argument(command))
    used = read_macro(body).count
    if used > count:
        raise stream.error(f"the definition uses #{used}, but declares {count} argument(s)")
    if default is not None and count:
        return f"#[{count}={_source(default)}]#{body}"
    return body if used == count else f"#[{count}]#{body}"
