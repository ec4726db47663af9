"""A prose file: Markdown with maths, inside a Jinja template."""

import marshal
import sys
import traceback
from collections.abc import Collection, Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import TemplateSyntaxError, UndefinedError, nodes

from hwlab.document import marks
from hwlab.document.rendering import Rendering, Surroundings, label_of
from hwlab.document.tags import ENVIRONMENT, RENDERING, ReadCalls, names_in, unparse
from hwlab.document.tree import Node
from hwlab.errors import BuildError, raise_all, suggestion
from hwlab.files import Memo, path_digest


def _parse(file: str, text: str) -> nodes.Template:
    tree: nodes.Template = ReadCalls().visit(ENVIRONMENT.parse(text, file, file))
    tree.set_environment(ENVIRONMENT)
    for node in tree.find_all((nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends)):
        raise TemplateSyntaxError("prose cannot include other files; list them as sections", node.lineno)
    return tree


@cache
def _compiler() -> list[str | None]:
    """What compiled prose depends on besides its text."""
    own = (path_digest(Path(__file__).with_name(name)) for name in ("prose.py", "tags.py", "marks.py"))
    return [sys.version, jinja2.__version__, *own]


class Prose:
    def __init__(self, file: str, text: str, surroundings: Surroundings, memo: Memo) -> None:
        self.file, self._text, self._surroundings = file, text, surroundings
        if found := marks.ANY.search(text):
            where = f"{file}:{text.count(chr(10), 0, found.start()) + 1}"
            raise BuildError(f"no font has the character U+{ord(found[0]):04X}", where)
        try:
            compiled = memo(["prose", file, text, _compiler()], self._compile)
        except TemplateSyntaxError as error:
            unspaced = next((n for n, line in enumerate(text.split("\n"), 1) if "{%" in line.replace("{% ", "")), None)
            hint = f" (line {unspaced} has a tag without a space after {{%)" if unspaced else ""
            hint += "; Jinja has no & for masks, so use .query()" if "char '&'" in str(error) else ""
            raise BuildError(f"malformed tag: {error.message}{hint}", f"{file}:{error.lineno}") from None
        code, self._mentions, self._own, self._claim_lines = marshal.loads(compiled)
        self._template = ENVIRONMENT.template_class.from_code(ENVIRONMENT, code, ENVIRONMENT.make_globals(None))
        self.names: set[str] = {name for name, _ in self._mentions} - {RENDERING}

    @cached_property
    def _tree(self) -> nodes.Template:
        return _parse(self.file, self._text)

    def _compile(self) -> bytes:
        """The code, each name with its line, the names that the prose defines, and the line of each claim."""
        tree = self._tree
        names = list(tree.find_all(nodes.Name))
        own = {name.name for name in names if name.ctx != "load"} | {macro.name for macro in tree.find_all(nodes.Macro)}
        claims = {
            block.call.args[1].as_const()[0]: block.lineno
            for block in tree.find_all(nodes.CallBlock)
            if unparse(block.call.node) == f"{RENDERING}.claim"
        }
        code = ENVIRONMENT.compile(tree, self.file, self.file)
        return marshal.dumps((code, [(name.name, name.lineno) for name in names], own, claims))

    def check_names(self, known: Collection[str], unmarked: Collection[str]) -> None:
        """`unmarked` are the other names of the section's Python file."""
        unknown = self.names - self._own - {*known, *ENVIRONMENT.globals, "loop", "caller", "varargs", "kwargs"}
        raise_all(
            f"{self.file}:{line}: undefined name {name!r}"
            + ("; prose sees only steps, so return it from a @step" if name in unmarked else suggestion(name, known))
            for name, line in self._mentions
            if name in unknown
        )

    def names_behind(self, names: Iterable[str]) -> set[str]:
        """These names, and those that `set`, `for`, `with` and macro calls may have passed into them."""
        flows: list[tuple[set[str], set[str]]] = []
        for node in self._tree.find_all(nodes.Node):
            match node:
                case nodes.Assign() | nodes.AssignBlock():
                    target = {node.target.name} if isinstance(node.target, nodes.NSRef) else names_in(node.target)
                    flows.append((target, names_in(node)))
                case nodes.For():
                    flows.append((names_in(node.target), names_in(node.iter)))
                case nodes.With():
                    flows += [(names_in(a), names_in(b)) for a, b in zip(node.targets, node.values, strict=True)]
                case nodes.Macro():
                    calls = [call for call in self._tree.find_all(nodes.Call) if names_in(call.node) == {node.name}]
                    flows.append(
                        ({node.name, *(arg.name for arg in node.args)}, names_in(node).union(*map(names_in, calls)))
                    )
        found = set(names)
        while more := {name for targets, sources in flows if targets & found for name in sources} - found:
            found |= more
        return found

    def render(self, values: Mapping[str, Any]) -> Rendering:
        rendering = Rendering(self.file, self._surroundings)
        rendering.claim_tags = {tag: f"{self.file}:{line}" for tag, line in self._claim_lines.items()}
        try:
            text = self._template.render({**values, RENDERING: rendering})
        except Exception as error:
            if isinstance(error, BuildError) and str(error).startswith(self.file):
                raise
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == self.file]
            ours = isinstance(error, BuildError | UndefinedError | ValueError | TypeError)
            message = str(error) if ours else f"{type(error).__name__}: {error}"
            raise BuildError(message, f"{self.file}:{lines[-1] if lines else 1}") from None
        rendering.nodes = rendering.reader.blocks(text, 1)
        return rendering

    def outline(self) -> list[Node]:
        """The prose with every branch taken once and a stand-in for each value: what can be checked before any step."""
        rendering = Rendering(self.file, self._surroundings)
        return rendering.reader.blocks(_sketch(self._tree, rendering), 1)


def _sketch(node: nodes.Node, rendering: Rendering) -> str:
    if isinstance(node, nodes.TemplateData):
        return node.data
    call = node.call if isinstance(node, nodes.CallBlock) else node
    ours = isinstance(call, nodes.Call) and isinstance(call.node, nodes.Getattr) and not names_in(call.node)
    if isinstance(call, nodes.Call) and isinstance(call.node, nodes.Getattr) and ours:
        try:
            return _sketch_call(call.node.attr, call, node, rendering)
        except (BuildError, ValueError, TypeError) as error:
            if str(error).startswith(rendering.file):
                raise
            raise BuildError(str(error), f"{rendering.file}:{call.lineno}") from None
    if isinstance(node, nodes.Expr):
        return rendering.value("…")
    if isinstance(node, nodes.Output | nodes.Template):
        return "".join(_sketch(child, rendering) for child in node.iter_child_nodes())
    branches = (child for child in node.iter_child_nodes(only=("body", "elif_", "else_")))
    return "".join(str(_sketch(child, rendering)) for child in branches)


def _sketch_call(method: str, call: nodes.Call, node: nodes.Node, rendering: Rendering) -> str:
    def body() -> str:
        return "".join(str(_sketch(child, rendering)) for child in node.iter_child_nodes(only=("body",)))

    constants = [arg.value for arg in call.args if isinstance(arg, nodes.Const)]
    if method == "claim":
        return body()
    if method == "proof":
        return rendering.proof(call.lineno, body)
    if method in ("table", "figure"):
        line, names, _, *paths = constants
        for path in paths if method == "figure" else []:
            rendering.image(path)
        values = [arg.value if isinstance(arg, nodes.Const) else None for arg in call.args[3:]]
        first, *others = map(label_of, names, values)
        given = next((option.value for option in call.kwargs if option.key == "label"), nodes.Const(first))
        # "*" stands for a computed label, which could be any.
        return rendering.stand_in(method, line, given.value if isinstance(given, nodes.Const) else "*", others, body)
    if len(constants) < len(call.args):
        return rendering.value("…")
    return str(getattr(rendering, method)(*constants))
