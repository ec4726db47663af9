"""Formulas, and the macros that are defined among them and in front matter."""

import re

from markdown_it.tree import SyntaxTreeNode

from hwlab import maths
from hwlab.model import tree
from hwlab.model.numbers import number_as_tex
from hwlab.model.tree import Inline, Text
from hwlab.readers import marks
from hwlab.readers.files.front_matter import Keys
from hwlab.readers.jinja.inserts import Tex
from hwlab.readers.jinja.spans import Kind, end_of_group
from hwlab.readers.markdown.advice import environment_advice
from hwlab.readers.markdown.reader import Macro, Reader

_PREAMBLE_KEYS = ("header-includes", "include-in-header")
# hwlab's maths has the usual packages' commands, and its listings break long lines unasked.
_NOTHING = re.compile(r"\s*(\\usepackage\b.*|\\\w*VerbatimEnvironment\b.*breaklines.*|%.*|```.*)?")
_HEAD = re.compile(
    rf"{maths.DEFINITION.pattern}\*?\s*(?:\{{\s*\\\w+\s*\}}|\\[a-zA-Z]+)(?:\s*\[[^]]*\]|\s*#\d)*\s*(?=\{{)"
)


def span(reader: Reader, token: SyntaxTreeNode) -> list[Inline]:
    found, typed = token.meta["span"], token.meta["typed"]
    nodes: list[Inline] = []
    if found.kind is Kind.DOUBT:
        reader.note(reader.literal(found.content))
        nodes = [reader.placed(Text(typed.removeprefix("\\")))]
    elif found.kind is Kind.ENVIRONMENT:
        reader.find("tex", environment_advice(found.content), "its source is shown")
        nodes = [reader.placed(tree.Code(reader.literal(typed)))]
    elif found.kind is not Kind.COMMENT and (tex := _without_definitions(reader, found.content)).strip():
        label = token.meta["attributes"].take_label() if "attributes" in token.meta else ""
        nodes = formula(reader, _labelled(tex, label) if label else tex, found.kind is Kind.DISPLAY, typed)
    reader.row += typed.count("\n") + token.meta.get("lines", 0)
    return nodes


def _labelled(tex: str, label: str) -> str:
    """Quarto's number is for the whole display."""
    if found := re.fullmatch(r"\s*\\begin\{(align|gather|equation)\*?\}(.*)\\end\{\1\*?\}\s*", tex, re.DOTALL):
        inner = {"align": "aligned", "gather": "gathered"}.get(found[1])
        tex = f"\\begin{{{inner}}}{found[2]}\\end{{{inner}}}" if inner else found[2]
    return f"\\label{{{label}}}{tex}"


def formula(reader: Reader, tex: str, display: bool, typed: str = "") -> list[Inline]:
    pieces: list[str | maths.Value] = []
    for position, piece in enumerate(marks.INSERT.split(marks.restore(tex))):
        insert = reader.insert(int(piece)) if position % 2 else None
        if insert is None:
            pieces.append(piece)
        elif isinstance(insert, Tex):
            pieces.append(maths.Value(insert, insert))
        elif isinstance(insert, tree.Number):
            pieces.append(maths.Value(insert.text, number_as_tex(insert.text)))
        elif isinstance(insert, Text):
            pieces.append(maths.Value(insert.text))
        else:
            message = "only values can stand inside maths; put the ref or cite outside the $ signs"
            reader.findings.fault(message, insert.where)
    if edge := marks.EDGE.search(tex):
        reader.findings.fault(f"a formula cannot hold a {reader.inserts.blocks[int(edge[2])].tag}", reader.where)
        return []
    try:
        read = maths.read_formula(pieces, display)
    except maths.MathsError as error:
        reader.find("formula", str(error), "its source is shown", reader.place(reader.line(error.line)))
        return [reader.placed(tree.Code(reader.literal(typed or tex)))]
    lines = range(reader.line(), reader.line(tex.count("\n")) + 1)
    tentative = not (reader.source.tagged_lines or frozenset()).isdisjoint(lines)
    node = reader.placed(tree.Display(read, tentative) if display else tree.Math(read, tentative))
    node.marked = node.marked or marks.FALSE_FROM in tex
    reader.false_claims += tex.count(marks.FALSE_FROM) - tex.count(marks.FALSE_TO)
    return [node]


def define(reader: Reader, tex: str) -> None:
    try:
        reader.macros += [(*macro, reader.where) for macro in maths.read_definitions(reader.literal(tex)).items()]
    except maths.MathsError as error:
        reader.find("formula", str(error), "it is not defined", reader.place(reader.line(error.line)))


def definitions(reader: Reader, token: SyntaxTreeNode) -> list[tree.Block]:
    define(reader, token.content)
    return []


def _without_definitions(reader: Reader, tex: str) -> str:
    """The rest keeps its lines. MathJax allows them in any formula, and loads more commands with `\\require`."""
    if "tex" not in reader.dialect:
        if not maths.DEFINITION.match(tex.strip()):
            return tex
        define(reader, tex)
        return ""
    tex = re.sub(r"\\require\{\w+\}", "", tex).replace(marks.BRACE, "{")
    while (head := _HEAD.search(tex)) and (end := end_of_group(tex, head.end(), len(tex))):
        definition = tex[head.start() : end + 1]
        define(reader, definition)
        tex = tex[: head.start()] + "\n" * definition.count("\n") + tex[end + 1 :]
    return tex


def needed_macros(shown: list[Macro], waiting: list[Macro], blocks: list[tree.Block]) -> list[Macro]:
    """One that waits, as in a hidden block, holds as it does in Quarto, but is kept only if the page needs it."""
    macros = list(shown)
    nodes = tree.walk(blocks if waiting else [])
    formulas = " ".join(node.formula.readable for node in nodes if isinstance(node, tree.Math | tree.Display))
    while waiting:
        named = set(re.findall(r"\\([a-zA-Z]+)", " ".join([formulas, *(body for _, body, _ in macros)])))
        lacking = named - {name for name, _, _ in macros}
        needed = [macro for macro in waiting if macro[0] in lacking]
        if not needed:
            break
        macros += needed
    return macros


def _lines(value: object) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [line for item in value for line in _lines(item)]
    return str(value or "").split("\n")


def define_preamble(reader: Reader) -> None:
    front = reader.source.notebook.front if reader.source.notebook else Keys()
    for key in _PREAMBLE_KEYS:
        found: list[str] = []
        others = []
        for line in _lines(front.values.get(key)):
            if found and found[-1].count("{") > found[-1].count("}"):
                found[-1] += f"\n{line}"
            elif maths.DEFINITION.match(line.strip()):
                found.append(line.strip())
            elif not _NOTHING.fullmatch(line):
                others.append(line.strip())
        with reader.output_of(front.line(key)):
            for definition in found:
                define(reader, definition)
            if others:
                reader.note(f"only the macros of {key} are read, so {others[0][:60]} has no effect")
