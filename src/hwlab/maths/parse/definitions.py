"""Pasted LaTeX definitions, read into the form that [macros] has in report.toml."""

import re

from hwlab.maths.parse.checking import is_standard
from hwlab.maths.parse.macros import Stream, read_macro
from hwlab.maths.parse.tokens import WORD, Token, join, tokenize

DEFINITION = re.compile(
    r"\\(?:(?:re)?newcommand|providecommand|def|DeclareMathOperator|DeclarePairedDelimiter)(?![a-zA-Z])"
)
_COMMENT = re.compile(r"(\\.)|%[^\n]*", re.DOTALL)


def read_definitions(text: str) -> dict[str, str]:
    """A run of \\newcommand and its like, as the names and bodies that [macros] in report.toml would hold."""
    stream = Stream(tokenize(_COMMENT.sub(lambda found: found[1] or "", text)), {})
    macros: dict[str, str] = {}
    while stream.peek_unexpanded():
        command = stream.peek_unexpanded()
        name, body = read_definition(stream)
        if command != r"\providecommand" or not (name[1:] in macros or is_standard(name)):
            macros[name[1:]] = body
    return macros


def read_definition(stream: Stream) -> tuple[str, str]:
    """The command that it defines, and its body."""
    command = stream.take_unexpanded()
    if not DEFINITION.fullmatch(command):
        raise stream.error(f"expected a definition such as \\newcommand, got {command}; leave a blank line before it")
    starred = stream.accept("*")
    name = _source(stream.argument(command)).strip()
    if not WORD.fullmatch(name) and not re.fullmatch(r"\\[0-9]", name):
        raise stream.error(f"{command} takes a name of letters, such as \\norm, got {name!r}")
    return name, _body(stream, command, starred)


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
