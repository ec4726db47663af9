"""The syntax that hwlab adds to Jinja. Each tag becomes a call of a method of the expansion in progress."""

import re
from collections.abc import Collection, Iterator
from typing import ClassVar

from jinja2 import TemplateSyntaxError, nodes
from jinja2.ext import Extension
from jinja2.lexer import Token, TokenStream
from jinja2.parser import Parser
from jinja2.visitor import NodeTransformer

from hwlab.errors import suggestion
from hwlab.readers import marks
from hwlab.readers.constructs.catalogue import CONSTRUCTS
from hwlab.readers.jinja.quoted import keep_backslashes

EXPANSION = "_expansion"  # its name in a template's context
_RAW_OR_BRACE = re.compile(r"(\{%-? raw -?%\}.*?\{%-? endraw -?%\})|\{(?=[{%#])(?![{%#]-?\s)|\{(?=%\n\s*\\)", re.DOTALL)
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
        case nodes.Call() if method_of(node) == "compared":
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
    return {name.name for name in (node, *node.find_all(nodes.Name)) if isinstance(name, nodes.Name)} - {EXPANSION}


def method_of(call: nodes.Call) -> str:
    """The method of the expansion that this calls, or ""."""
    callee = call.node
    ours = isinstance(callee, nodes.Getattr) and isinstance(callee.node, nodes.Name) and callee.node.name == EXPANSION
    return callee.attr if ours and isinstance(callee, nodes.Getattr) else ""


def call_of(method: str, line: int, *args: nodes.Expr, options: list[nodes.Keyword] | None = None) -> nodes.Call:
    call = nodes.Call(
        nodes.Getattr(nodes.Name(EXPANSION, "load"), method, "load"), list(args), options or [], None, None
    )
    call.set_lineno(line)
    return call


class _NoteValues(NodeTransformer):
    """Make a claim's expression report what it compares, as it is evaluated."""

    def _noted(self, node: nodes.Expr) -> nodes.Expr:
        if isinstance(node, nodes.Const):
            return node
        return call_of("compared", node.lineno, self.visit(node), nodes.Const(unparse(node)))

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


class Tags(Extension):
    tags: ClassVar[set[str]] = {"claim", *CONSTRUCTS}  # type: ignore[misc]

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        """Hide the braces that open no tag, and let a line that only controls the flow leave no line behind."""
        source = _PASTED_SPACE.sub(r"\1 ", keep_backslashes(source))
        source = _RAW_OR_BRACE.sub(lambda found: found[1] or marks.BRACE, source)
        return _COMMENT_LINE.sub("\\1\n#}", _CONTROL_LINE.sub("\\1\n%}", source))

    def filter_stream(self, stream: TokenStream) -> Iterator[Token]:
        for token in stream:
            if token.type == "data":
                token = token._replace(value=marks.number_lines(token.value, token.lineno))
            elif token.type == "string":
                token = token._replace(value=token.value.replace(marks.BRACE, "{"))
            yield token

    def parse(self, parser: Parser) -> nodes.Node:
        tag = next(parser.stream)
        line = nodes.Const(tag.lineno)
        if tag.value == "claim":
            test = parser.parse_expression()
            about = nodes.Const((parser.free_identifier().name, *sorted(names_in(test))))
            call = call_of("claim", tag.lineno, line, about, _NoteValues().visit(test))
        else:
            shown, options = self._arguments(parser, tag.value)
            names = nodes.Const(tuple(map(unparse, shown)))
            behind = nodes.Const(tuple(sorted(set[str]().union(*map(names_in, shown)))))
            call = call_of("block", tag.lineno, nodes.Const(tag.value), line, names, behind, *shown, options=options)
        body = parser.parse_statements((f"name:end{tag.value}",), drop_needle=True)
        return nodes.CallBlock(call, [], [], body).set_lineno(tag.lineno)

    def _arguments(self, parser: Parser, tag: str) -> tuple[list[nodes.Expr], list[nodes.Keyword]]:
        construct, shown, options = CONSTRUCTS[tag], [], []
        while parser.stream.current.type != "block_end":
            if parser.stream.look().type == "assign":
                key = next(parser.stream).value
                if key not in construct.options:
                    parser.fail(f"a {tag} has no option {key!r}{suggestion(key, construct.options)}")
                next(parser.stream)
                options.append(nodes.Keyword(key, parser.parse_expression()))
            else:
                shown.append(parser.parse_expression())
            parser.stream.skip_if("comma")
        if not construct.values[0] <= len(shown) <= construct.values[1]:
            parser.fail(f"write {{% {f'{tag} {construct.usage}'.strip()} %}}, with any options as key=value")
        return shown, options


class ReadCalls(NodeTransformer):
    """Give `ref`, `cite` and `source` their line, and `source` the name of its argument in place of the value."""

    def __init__(self, filters: Collection[str]) -> None:
        self._filters = filters

    def visit_Filter(self, node: nodes.Filter) -> nodes.Node:
        if node.name not in self._filters:
            raise TemplateSyntaxError(
                f"No filter named {node.name!r}{suggestion(node.name, self._filters)}", node.lineno
            )
        return self.generic_visit(node)

    def visit_Include(self, node: nodes.Node) -> nodes.Node:
        raise TemplateSyntaxError("prose cannot include other files; list them as sections", node.lineno)

    visit_Import = visit_FromImport = visit_Extends = visit_Include

    def visit_Tuple(self, node: nodes.Tuple) -> nodes.Node:
        """Jinja parses `x[:, 1]` but cannot compile it."""
        self.generic_visit(node)
        for at, item in enumerate(node.items):
            if isinstance(item, nodes.Slice):
                bounds = (bound or nodes.Const(None) for bound in (item.start, item.stop, item.step))
                node.items[at] = call_of("slice", node.lineno, *bounds)
        return node

    def visit_Call(self, node: nodes.Call) -> nodes.Node:
        self.generic_visit(node)
        if not (isinstance(node.node, nodes.Name) and node.node.name in ("ref", "cite", "source")):
            return node
        args = node.args
        if node.node.name == "source":
            args = [nodes.Const(unparse(arg)) if isinstance(arg, nodes.Name | nodes.Getattr) else arg for arg in args]
        return call_of(node.node.name, node.lineno, nodes.Const(node.lineno), *args, options=node.kwargs)


class Guard(NodeTransformer):
    """Let each expression and each of hwlab's tags fail by itself."""

    def _guarded(self, node: nodes.Node, line: int) -> nodes.Node:
        if names_in(node) & {"caller", "varargs", "kwargs"}:  # inside a call block, these would be its own
            return node
        return nodes.CallBlock(call_of("guarded", line, nodes.Const(line)), [], [], [node]).set_lineno(line)

    def visit_Output(self, node: nodes.Output) -> list[nodes.Node]:
        pieces = [(nodes.Output([child], lineno=child.lineno), child) for child in node.nodes]
        return [
            output if isinstance(child, nodes.TemplateData) else self._guarded(output, child.lineno)
            for output, child in pieces
        ]

    def visit_CallBlock(self, node: nodes.CallBlock) -> nodes.Node:
        return self._guarded(self.generic_visit(node), node.lineno)
