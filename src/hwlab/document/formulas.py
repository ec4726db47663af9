"""Formulas as positioned glyphs. Each is typeset once and kept, since that is the slow part of rendering."""

import json
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

from hwlab.document import tex
from hwlab.document.tree import Formula, Node
from hwlab.errors import BuildError
from hwlab.files import Memo, path_digest


class Formulas:
    def __init__(self, macros: Mapping[str, str], memo: Memo) -> None:
        self._macros, self._memo = macros, memo
        self._made: dict[str, Formula] = {}
        versions = [metadata.version(name) for name in ("ziamath", "ziafont", "latex2mathml")]
        self._typesetter = [
            *versions,
            *(path_digest(Path(__file__).with_name(name)) for name in ("typeset.py", "spacing.py")),
        ]

    def check(self, node: Node) -> None:
        """Find unknown commands without typesetting: in an outline, values and branches may leave a formula unsound."""
        from hwlab.document.typeset import check_commands

        try:
            check_commands(tex.expand(node.text, self._macros))
        except ValueError as error:
            raise self._error(node, error) from None

    def __call__(self, node: Node) -> Formula:
        key = json.dumps([node.text, node.data, node.kind])
        if key not in self._made:
            try:
                subject = (tex.expand(node.text, self._macros), node.data, node.kind == "display")
                self._made[key] = Formula(
                    **json.loads(self._memo([subject, self._typesetter], lambda: _make(*subject)))
                )
            except ValueError as error:
                raise self._error(node, error) from None
        return self._made[key]

    def _error(self, node: Node, error: ValueError) -> BuildError:
        return BuildError(f"{error}, in ${tex.readable(node.text, node.data)[:120]}$", node.where)


def _make(source: str, texts: list[str], display: bool) -> bytes:
    from hwlab.document.typeset import typeset

    return json.dumps(vars(typeset(source, texts, display))).encode()
