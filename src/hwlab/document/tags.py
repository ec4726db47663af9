"""The syntax that hwlab adds to Jinja. Each tag becomes a call of a method of the rendering in progress."""

import re
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import pandas as pd
from jinja2 import Environment, StrictUndefined, nodes, pass_context
from jinja2.ext import Extension
from jinja2.filters import FILTERS
from jinja2.lexer import Token, TokenStream
from jinja2.parser import Parser
from jinja2.runtime import Context
from jinja2.visitor import NodeTransformer

from hwlab.document import marks
from hwlab.document.numbers import as_text, is_number, num, pct
from hwlab.errors import suggestion

RENDERING = "_rendering"  # its name in a template's context
_OPTIONS = {"table": ("label", "formats", "headings", "index", "missing"), "figure": ("label", "width", "alt")}
_RAW_OR_BRACE = re.compile(r"(\{%-? raw -?%\}.*?\{%-? endraw -?%\})|\{(?=[{%#])(?![{%#]-?\s)", re.DOTALL)
_PASTED_SPACE = re.compile(r"(?m)^( *(?:#+|[-*+>]|\d+\.))\xa0")  # a no-break space would undo the heading or list
_CONTROL_LINE = re.compile(
    r"(?m)^[ \t]*(\{% (?:end)?(?:for|if|elif|else|set|macro|with)\b(?:(?!%\}).)*)(?<!-)%\}[ \t]*\n"
)
_COMMENT_LINE = re.compile(r"(?m)^[ \t]*(\{# (?:(?!#\}).)*)#\}[ \t]*\n")


def unparse(node: nodes.Node) -> str:
    """An expression, roughly as it was typed."""
    match node:
        case nodes.Name():
            return node.name
        case nodes.Const():
            return repr(node.value)
        case nodes.Getattr():
            return f"{unparse(node.node)}.{node.attr}"
        case nodes.Getitem():
            return f"{unparse(node.node)}[{unparse(node.arg)}]"
        case nodes.Call() if unparse(node.node) == f"{RENDERING}.note":
            return unparse(node.args[0])
        case nodes.Call():
            return f"{unparse(node.node)}({', '.join(map(unparse, node.args))})"
        case nodes.Filter() if node.node:
            return f"{unparse(node.node)} | {node.name}"
        case nodes.BinExpr():
            return f"({unparse(node.left)} {node.operator} {unparse(node.right)})"
        case nodes.UnaryExpr():
            return f"{node.operator} {unparse(node.node)}".replace("- ", "-")
        case nodes.Tuple() | nodes.List():
            return ", ".join(map(unparse, node.items))
    return "…"


def names_in(node: nodes.Node) -> set[str]:
    return {name.name for name in (node, *node.find_all(nodes.Name)) if isinstance(name, nodes.Name)} - {RENDERING}


def _call(method: str, line: int, *args: nodes.Expr, options: list[nodes.Keyword] | None = None) -> nodes.Call:
    call = nodes.Call(
        nodes.Getattr(nodes.Name(RENDERING, "load"), method, "load"), list(args), options or [], None, None
    )
    call.set_lineno(line)
    return call


class _NoteValues(NodeTransformer):
    """Make a claim's expression report what it compares, as it is evaluated."""

    def _noted(self, node: nodes.Expr) -> nodes.Expr:
        if isinstance(node, nodes.Const):
            return node
        return _call("note", node.lineno, self.visit(node), nodes.Const(unparse(node)))

    def visit_Compare(self, node: nodes.Compare) -> nodes.Node:
        node.expr = self._noted(node.expr)
        for operand in node.ops:
            operand.expr = self._noted(operand.expr)
        return node

    def visit_Getattr(self, node: nodes.Getattr) -> nodes.Node:
        tested = node.attr.startswith("is_") or node.attr in ("all", "any")
        node.node = (
            self._noted(node.node) if tested and not isinstance(node.node, nodes.Compare) else self.visit(node.node)
        )
        return node


class _Tags(Extension):
    tags: ClassVar[set[str]] = {"claim", "table", "figure", "proof"}  # type: ignore[misc]

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        """Hide the braces that open no tag, and let a line that only controls the flow leave no line behind."""
        source = _PASTED_SPACE.sub(r"\1 ", source)
        source = _RAW_OR_BRACE.sub(lambda found: found[1] or marks.BRACE, source)
        return _COMMENT_LINE.sub("\\1\n#}", _CONTROL_LINE.sub("\\1\n%}", source))

    def filter_stream(self, stream: TokenStream) -> Iterator[Token]:
        for token in stream:
            if token.type == "data":
                token = token._replace(value=marks.lines(token.value, token.lineno))
            elif token.type == "string":
                token = token._replace(value=token.value.replace(marks.BRACE, "{"))
            yield token

    def parse(self, parser: Parser) -> nodes.Node:
        tag = next(parser.stream)
        line = nodes.Const(tag.lineno)
        if tag.value == "claim":
            test = parser.parse_expression()
            about = nodes.Const((parser.free_identifier().name, *sorted(names_in(test))))
            call = _call("claim", tag.lineno, line, about, _NoteValues().visit(test))
        elif tag.value == "proof":
            call = _call("proof", tag.lineno, line)
        else:
            shown, options = self._arguments(parser, tag.value)
            names = nodes.Const(tuple(map(unparse, shown)))
            behind = nodes.Const(tuple(sorted(set().union(*map(names_in, shown)))))
            call = _call(tag.value, tag.lineno, line, names, behind, *shown, options=options)
        body = parser.parse_statements((f"name:end{tag.value}",), drop_needle=True)
        return nodes.CallBlock(call, [], [], body).set_lineno(tag.lineno)

    def _arguments(self, parser: Parser, tag: str) -> tuple[list[nodes.Expr], list[nodes.Keyword]]:
        shown, options = [], []
        while parser.stream.current.type != "block_end":
            if parser.stream.look().type == "assign":
                key = next(parser.stream).value
                if key not in _OPTIONS[tag]:
                    parser.fail(f"a {tag} has no option {key!r}{suggestion(key, _OPTIONS[tag])}")
                next(parser.stream)
                options.append(nodes.Keyword(key, parser.parse_expression()))
            else:
                shown.append(parser.parse_expression())
            parser.stream.skip_if("comma")
        if not shown or (tag == "table" and len(shown) > 1):
            parser.fail(f"write {{% {tag} NAME %}}, with any options after the name as key=value")
        return shown, options


class ReadCalls(NodeTransformer):
    """Give `ref`, `cite` and `source` their line, and `source` the name of its argument in place of the value."""

    def visit_Tuple(self, node: nodes.Tuple) -> nodes.Node:
        """Jinja parses `x[:, 1]` but cannot compile it."""
        self.generic_visit(node)
        for at, item in enumerate(node.items):
            if isinstance(item, nodes.Slice):
                bounds = (bound or nodes.Const(None) for bound in (item.start, item.stop, item.step))
                node.items[at] = _call("slice", node.lineno, *bounds)
        return node

    def visit_Call(self, node: nodes.Call) -> nodes.Node:
        self.generic_visit(node)
        if not (isinstance(node.node, nodes.Name) and node.node.name in ("ref", "cite", "source")):
            return node
        args = node.args
        if node.node.name == "source":
            args = [nodes.Const(unparse(arg)) if isinstance(arg, nodes.Name | nodes.Getattr) else arg for arg in args]
        return _call(node.node.name, node.lineno, nodes.Const(node.lineno), *args, options=node.kwargs)


@pass_context
def _finalize(context: Context, value: Any) -> Any:
    return context[RENDERING].value(value)


class _Environment(Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """`table.size` would be the count of cells, even where there is a column of that name."""
        value = super().getattr(obj, attribute)
        if (
            isinstance(obj, pd.DataFrame)
            and attribute in obj
            and hasattr(pd.DataFrame, attribute)
            and not callable(value)
        ):
            raise ValueError(f'.{attribute} is both a column and an attribute of DataFrames; write ["{attribute}"]')
        return value


def _checking(name: str) -> Callable[..., str]:
    """A filter of Jinja's that makes text, made to refuse NaN, infinity and None first."""
    original: Callable[..., str] = FILTERS[name]

    @pass_context
    def checked(context: Context, value: Any, *args: Any, **options: Any) -> str:
        value = list(value) if name == "join" else value
        for item in value if name == "join" else (value, *args):
            if item is None or is_number(item):
                as_text(item)
        return original(*[context.eval_ctx] * (name == "join"), value, *args, **options)

    return checked


# With autoescape, Jinja hands back prose (a macro's result, a caption) as Markup, which tells it from a computed str.
ENVIRONMENT = _Environment(
    extensions=[_Tags],
    undefined=StrictUndefined,
    finalize=_finalize,
    autoescape=True,
    optimized=False,
    keep_trailing_newline=True,
)
ENVIRONMENT.filters |= {"num": num, "pct": pct} | {name: _checking(name) for name in ("format", "join", "string")}
ENVIRONMENT.globals |= {
    f.__name__: f for f in (abs, all, any, enumerate, float, int, len, list, max, min, round, sorted, sum, zip)
}
