"""The TeX of a formula: its label, its computed values, and the author's macros."""

import re
from collections.abc import Mapping

from hwlab.document import marks
from hwlab.document.numbers import Number
from hwlab.document.tree import Node
from hwlab.errors import BuildError

_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|\ue000\d+\ue001|.", re.DOTALL)
_TEXT_COMMANDS = {r"\text", r"\textrm", r"\textit", r"\textbf", r"\texttt", r"\textsf", r"\mbox"}
_NEVER_TAKE_ARGUMENTS = {"", *"=<>+-/([{,&", r"\approx", r"\le", r"\ge", r"\pm", r"\times"}
_OUTER = re.compile(r"\s*\\begin\{(equation|align|gather)(\*?)\}(.*)\\end\{\1\*?\}\s*", re.DOTALL)


def formula_node(source: str, display: bool, where: str, inserts: list[Node]) -> Node:
    """A node whose `text` is TeX in which each piece of plain text is a mark, and whose `data` lists those pieces."""
    labels = re.findall(r"\\label\{([^{}]*)\}", source)
    if len(labels) > display:
        raise BuildError("a formula takes one \\label, and only when it is displayed with $$", where)
    source = re.sub(r"\\label\{[^{}]*\}", "", source)
    if outer := _OUTER.fullmatch(source):
        inner = {"align": "aligned", "gather": "gathered"}.get(outer[1])
        source = rf"\begin{{{inner}}}{outer[3]}\end{{{inner}}}" if inner else outer[3]

    tex: list[str] = []
    texts: list[str] = []
    in_text, previous = [False], ""  # for each open brace
    for token in _TOKEN.findall(source.strip()):
        value = inserts[int(found[1])] if (found := marks.INSERT.fullmatch(token)) else None
        if token == "{":
            in_text.append(in_text[-1] or previous in _TEXT_COMMANDS)
        elif token == "}" and len(in_text) == 1:
            raise BuildError(f"a brace closes that was never opened, in {readable(source)}", where)
        elif token == "}":
            in_text.pop()
        elif value and value.kind not in ("text", "number"):
            raise BuildError(
                "only values can stand inside maths; put the ref, cite or claim outside the $ signs", where
            )
        elif value and value.kind == "number" and not in_text[-1]:
            token = Number(value.text).tex()
        elif value or (in_text[-1] and re.fullmatch(r"\\[%&#_${}]|[%&#_<>]|[^\0-\x7f]", token)):
            texts.append(value.text if value else token[-1])
            mark = marks.insert(len(texts) - 1)
            token = mark if in_text[-1] else rf"\text{{{mark}}}"
        elif token in ("%", "#"):
            token = "\\" + token
        if value and not in_text[-1] and previous not in _NEVER_TAKE_ARGUMENTS:
            token = f"{{{token}}}"  # a value is one argument, as in \frac{{ a }}{{ b }}
        tex.append(token)
        previous = previous if token.isspace() else token
    if len(in_text) > 1:
        raise BuildError(f"a brace is never closed, in {readable(source)}", where)
    label = marks.INSERT.sub(lambda found: inserts[int(found[1])].text, labels[0]) if labels else ""
    return Node("display" if display else "math", "".join(tex), where=where, data=texts, label=label)


def readable(tex: str, texts: list[str] | None = None) -> str:
    return " ".join(marks.INSERT.sub(lambda found: texts[int(found[1])] if texts else "…", tex).split())


def arity(body: str) -> int:
    return max(map(int, re.findall(r"(?<!\\)#([1-9])", body)), default=0)


def expand(tex: str, macros: Mapping[str, str]) -> str:
    """Replace the author's macros by their bodies."""
    pending, done = _TOKEN.findall(tex)[::-1], []
    budget = 2000
    while pending:
        token = pending.pop()
        if token[0] != "\\" or (body := macros.get(token[1:])) is None:
            done.append(
                f"{token} " if re.fullmatch(r"\\[a-zA-Z]+", token) and pending and pending[-1].isalpha() else token
            )
            continue
        if (budget := budget - 1) < 0:
            raise ValueError(f"the macro {token} expands without end")
        arguments = [_argument(pending, token) for _ in range(arity(body))]
        for index, piece in reversed(list(enumerate(re.split(r"(?<!\\)#([1-9])", body)))):
            pending += (arguments[int(piece) - 1] if index % 2 else _TOKEN.findall(piece))[::-1]
    return "".join(done)


def _argument(pending: list[str], macro: str) -> list[str]:
    while pending and pending[-1].isspace():
        pending.pop()
    tokens, depth = [], 0
    while pending and not (pending[-1] == "}" and not depth):
        tokens.append(pending.pop())
        depth += {"{": 1, "}": -1}.get(tokens[-1], 0)
        if not depth:
            return tokens[1:-1] if len(tokens) > 1 else tokens
    raise ValueError(f"the macro {macro} lacks an argument")
