"""A stream of tokens, in which the author's macros and our own are expanded."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

from hwlab.maths.parse.tokens import MathsError, Token, enclose, join, tokenize
from hwlab.maths.signs.vocabulary import BUILT_IN, SPELT_OUT, UNITS

# A body may open with `#[2]#`, its count of arguments, or `#[2=x]#` if the first is optional and x by default.
_SIGNATURE = re.compile(r"#\[([1-9])(?:=(.*?))?\]#", re.DOTALL)
_LENGTH = re.compile(r"([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+))([a-z]{2}|\\[a-z]+)")
_MOST_TOKENS = 200_000
_DEEPEST = 40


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

    def __init__(self, tokens: list[Token], macros: Mapping[str, str], ours: Mapping[str, str] = BUILT_IN) -> None:
        self._ours = ours
        self._pending = tokens[::-1]
        self.taken: list[Token] = []  # so far; a macro gives way to its expansion
        self._macros = macros
        self._budget = _MOST_TOKENS
        self._depth = 0
        self.line = 0

    def error(self, message: str) -> MathsError:
        return MathsError(message, self.line)

    def push(self, tokens: list[Token]) -> None:
        self._pending += reversed(tokens)

    def put_back(self, start: int) -> None:
        self.push(self.taken[start:])
        del self.taken[start:]

    @contextmanager
    def again(self, tokens: list[Token]) -> Iterator[None]:
        """Offer tokens that have been taken once more, followed by a closing brace."""
        count = len(self.taken)
        self.push([*tokens, Token("}", self.line)])
        yield
        del self.taken[count:]

    @contextmanager
    def inside_argument(self, command: str) -> Iterator[None]:
        is_braced = self.peek_unexpanded() == "{"
        tokens = self.argument(command)
        with self.again(tokens):
            yield
        if not is_braced and tokens[0].is_amended:  # it may be several tokens now
            enclose(tokens, "{", "}")

    def substitute(self, start: int, tokens: list[Token]) -> Token:
        """Go on with these in place of the command, taken at `start`, and its arguments. Return that command."""
        command, *arguments = self.taken[start:]
        del self.taken[start:]
        for argument in arguments:
            argument.taken_by = command
        command.expansion = [Token(token.text, token.line, token.built_in, token.gap, command) for token in tokens]
        self.push(command.expansion)
        return command

    def descend(self) -> None:
        self._depth += 1
        if self._depth > _DEEPEST + 1:  # the formula itself is the first
            raise self.error(f"the formula is nested more than {_DEEPEST} deep")

    def ascend(self) -> None:
        self._depth -= 1

    def setting(self, name: str, default: float) -> float:
        """A number that the author may set with a macro, such as \\arraystretch."""
        given = self._macros.get(name, str(default)).strip()
        if not re.fullmatch(r"[0-9]*\.?[0-9]+", given):
            raise self.error(f"\\{name} must be a number, got {given!r}")
        return float(given)

    def peek(self, spaces: bool = False) -> str:
        """The next token, or "" at the end."""
        while self._pending:
            token = self._pending[-1]
            if token.text == " " and not spaces:
                self._pending.pop()
            elif token.text[0] == "\\" and not token.built_in and token.text[1:] in self._macros:
                self._expand(self._macros[token.text[1:]], built_in=False)
            elif token.text in self._ours:
                self._expand(self._ours[token.text], built_in=True)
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
        token = self._pop()
        self.line = token.line
        return token.text

    def _pop(self) -> Token:
        self.taken.append(self._pending.pop())
        return self.taken[-1]

    def accept(self, text: str, spaces: bool = False) -> bool:
        if self.peek_unexpanded(spaces) != text:
            return False
        self.take_unexpanded()
        return True

    def argument(self, command: str) -> list[Token]:
        if self.accept("{"):
            return self.until("}", "a brace is never closed")
        if self.peek_unexpanded() in ("", "}", "&", "\\\\", r"\end", r"\right", "^", "_"):
            raise self.error(f"{command} lacks an argument")
        return [self._pop()]

    def option(self, command: str, spaces: bool = False) -> list[Token] | None:
        """An argument in square brackets, if there is one."""
        return self.until("]", f"the [ after {command} is never closed") if self.accept("[", spaces) else None

    def spelled(self, tokens: list[Token]) -> str:
        """An argument that is a name or a length, with its macros expanded."""
        texts: list[str] = []
        with self.again(tokens):
            while self.peek() and (self.peek() != "}" or texts.count("{") > texts.count("}")):
                texts.append(self.take())
            self.take()
        return join(texts)

    def name(self, command: str) -> str:
        return self.spelled(self.argument(command))

    def length(self, text: str, command: str) -> float:
        length = to_em(text)
        if length is None or abs(length) > 100:
            raise self.error(f"{command} takes a length such as 6pt or 1em, got {text!r}")
        return length

    def until(self, closing: str, complaint: str) -> list[Token]:
        tokens: list[Token] = []
        depth = 0
        while self._pending and depth >= 0:
            token = self._pop()
            if token.text == closing and depth == 0:
                return tokens
            depth += {"{": 1, "}": -1}.get(token.text, 0)
            tokens.append(token)
        raise self.error(complaint)

    def _expand(self, definition: str, built_in: bool) -> None:
        start = len(self.taken)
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
                tokens.append(Token(token.text, line, built_in, token.gap))
        self._budget -= len(tokens) + 10
        if self._budget < 0:
            raise self.error(f"the macro {name} expands without end")
        command = self.substitute(start, tokens)
        if built_in and name[1:] in SPELT_OUT:
            command.amend()
