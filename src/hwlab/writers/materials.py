"""What the writers of one document share: its files, fonts and formulas, and the measure of its text."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from hwlab.config.layout import Layout
from hwlab.files import Snapshot
from hwlab.fonts import Fonts
from hwlab.maths import Formula, Typesetter
from hwlab.model import tree
from hwlab.model.fitting import Panel, fit, short_rows
from hwlab.model.tree import Inline

_LEAST_FILL = 5  # em
_CAPTION_SIZE = 10  # points
_LINE = 1.45  # em: a table's


@dataclass
class Materials:
    snapshot: Snapshot
    fonts: Fonts
    maths: Typesetter
    layout: Layout
    only_for_tex: set[Formula] = field(default_factory=set)  # TeX is the engine; the other writers show their source
    tex_failed: bool = False  # with those in the document, so LaTeX too shows the source of a notebook's
    _panels: dict[tuple[tree.Table, float], list[Panel]] = field(default_factory=dict)

    def on(self, layout: Layout) -> "Materials":
        return self if layout == self.layout else replace(self, layout=layout, _panels={})

    def reading(self, nodes: Iterable[Inline]) -> str:
        """Bare text for bookmarks, running heads and alt text, with each formula as the characters that it shows."""
        return tree.plain(nodes, self._signs)

    def _signs(self, formula: Formula) -> str:
        return formula.readable if formula in self.only_for_tex else self.maths.reading(formula)

    def panels(self, table: tree.Table, width: float) -> list[Panel]:
        if (table, width) not in self._panels:
            self._panels[table, width] = fit(table.grid, self._word_widths, width, self.layout.scale)
        return self._panels[table, width]

    def lines_on_a_page(self, panel: Panel) -> float:
        return self.layout.tallest_picture / (_LINE * panel.size)

    def short_rows(self, row: list[tree.Cell], panel: Panel) -> list[list[tree.Cell]]:
        return short_rows(row, panel.widths, self._word_widths) if panel.long else [row]

    def caption_lines(self, caption: list[Inline], width: float) -> int:
        """With its number."""
        return 1 + int((5 + sum(self._word_widths(caption))) * _CAPTION_SIZE * self.layout.scale / width)

    def _word_widths(self, nodes: list[Inline]) -> list[float]:
        """In em, with a little to spare, since the engines' fonts differ."""
        widths = []
        for node in nodes:
            match node:
                case tree.Text() | tree.Number() if node.text:
                    widths += [1.04 * self.fonts.width(f"{word} ") for word in node.text.split(" ")]
                case tree.Math() if node.formula not in self.only_for_tex:
                    widths += [drawing.width for drawing in self.maths.drawings(node.formula)]
                case tree.Code() | tree.Math():
                    widths += [0.55 * (len(word) + 1) for word in node.text.split(" ")]
                case tree.Image():
                    widths.append(node.picture.width / self.layout.fontsize)
                case tree.Blank():
                    widths.append(_LEAST_FILL if node.width is None else node.width / self.layout.fontsize)
                case tree.Footnote():
                    widths.append(0.5)
                case tree.Phrase():
                    widths += self._word_widths(node.children)
        return widths
