"""A cell on the page: its code, and then its outputs, as its options ask."""

import re
from dataclasses import replace
from itertools import groupby
from string import ascii_lowercase
from typing import assert_never

from hwlab.cells.outputs import Chart, Drawn, Marked, Output, Printed, Unprintable
from hwlab.model import tree
from hwlab.model.tree import TEXT_WIDTH, Block, Inline, Picture
from hwlab.readers import marks
from hwlab.readers.constructs.images import in_columns, picture_of
from hwlab.readers.files.notebook import Cell
from hwlab.readers.notebook.attributes import points
from hwlab.readers.notebook.divs import side_by_side
from hwlab.readers.notebook.html import without_markdown
from hwlab.readers.notebook.phrases import NotebookPhrases

_ONE_FORMULA = re.compile(r"\$(?!\$)(?:\\displaystyle)?([^$]+)\$")


class CellOnPage:
    """`captions` are those of its options, in their order, with their values. Before it has run, `outputs` is None."""

    def __init__(self, reader: NotebookPhrases, cell: Cell, captions: list[str], outputs: list[Output] | None) -> None:
        self.reader, self.cell, self.options, self.outputs = reader, cell, cell.options, outputs
        self.where = reader.place(cell.start)
        words = iter([reader.words_of(caption, reader.row) for caption in captions])
        typed = (cell.options.fig_cap, cell.options.fig_subcap, cell.options.tbl_cap)
        self.fig_cap, self.fig_subcap, self.tbl_cap = ([next(words, []) for _ in group] for group in typed)

    def blocks(self) -> list[Block]:
        cell, options, blocks = self.cell, self.options, []
        if not options.include:
            return []
        if cell.code.strip() and (options.echo or cell.language != "python"):
            blocks.append(tree.Listing(cell.code, cell.language, where=self.reader.place(cell.line)))
        if not options.output or not cell.runs:
            return [*map(self.reader.placed, blocks)]
        shown = self._stand_ins() if self.outputs is None else self._shown(self.outputs)
        return [*map(self.reader.placed, blocks), *shown]

    def _stand_ins(self) -> list[Block]:
        """Enough to check the captions and to know the labels."""
        label = self.options.label
        words = [node for caption in (*self.fig_cap, *self.fig_subcap, *self.tbl_cap) for node in caption]
        labels = [label, *(f"{label}-{count}" for count in range(1, len(self.fig_cap + self.fig_subcap) + 1))]
        return [tree.Figure([], words, labels, where=self.where)] if label or words else []

    def _shown(self, outputs: list[Output]) -> list[Block]:
        hidden = () if self.options.warning else ("stderr",)
        outputs = [output for output in outputs if not isinstance(output, Printed) or output.source not in hidden]
        parts = [part for output in _joined(outputs) for part in self._parts(output)]
        self._caption_tables([part for part in parts if isinstance(part, tree.Table)])
        pictures = [part for part in parts if isinstance(part, Picture)]
        numbered = self.fig_cap or self.fig_subcap or self.options.label.startswith("fig-")
        if numbered and not pictures:
            self.reader.findings.note("this cell has a figure's label or caption, but draws none", self.where)
        figures = self._figures(pictures) if numbered and pictures else []
        blocks: list[Block] = []
        seen = 0
        for are_pictures, group in groupby(parts, lambda part: isinstance(part, Picture)):
            run = list(group)
            if not are_pictures:
                blocks += [part for part in run if not isinstance(part, Picture)]
                continue
            first, seen = seen, seen + len(run)
            if not numbered:
                blocks += side_by_side(pictures[first:seen], self.options.layout_ncol or 1, self.where)
            elif len(figures) == len(pictures):
                blocks += figures[first:seen]
            elif seen == len(pictures):
                blocks += figures
        return blocks

    def _parts(self, output: Output) -> list[Block | Picture]:
        reader = self.reader
        match output:
            case Printed() if self.options.output == "asis" and output.source == "stdout":
                return self._parts(Marked(output.text, "markdown"))
            case Printed():
                return [reader.placed(tree.Listing(output.text.strip("\n"), printed=True, where=self.where))]
            case Drawn():
                return [self._picture(output)]
            case Marked():
                text = marks.FORBIDDEN.sub("\ufffd", output.text.replace("\ue008", "\ufffd"))
                if output.language == "html":
                    text = without_markdown(text)
                elif output.language == "latex" and (formula := _ONE_FORMULA.fullmatch(text.strip())):
                    text = f"$${formula[1]}$$"
                with reader.output_of(self.cell.start, verbatim=output.language == "html"):
                    return [*reader.blocks_of(text, 0, indented_code=output.language == "markdown")]
            case Chart():
                return self._parts(Unprintable("chart"))
            case Unprintable():
                reader.findings.note(f"this cell's {output.kind} needs a browser, and leaves a gap", self.where)
                return [tree.Gap(f"Not shown: {output.kind}", where=self.where)]
        assert_never(output)

    def _picture(self, output: Drawn) -> Picture | Block:
        try:
            picture = picture_of(f"output.{output.suffix}", output.data, "", self.reader.surroundings.pictures)
        except ValueError as error:
            self.reader.findings.note(f"the image {error}", self.where)
            return tree.Gap("Image not shown", where=self.where)
        width = points(self.options.out_width) or output.width or picture.width
        return replace(picture, width=min(width, TEXT_WIDTH), alt=" ".join(self.options.fig_alt))

    def _labels(self, prefix: str, count: int) -> list[list[str]]:
        """For each of several figures or tables. The first also has the cell's own label."""
        label = self.options.label if self.options.label.startswith(prefix) else ""
        if not label or count == 1:
            return [[label]] * count
        return [[f"{label}-{at}", *([label] if at == 1 else [])] for at in range(1, count + 1)]

    def _figures(self, pictures: list[Picture]) -> list[tree.Figure]:
        """One for each picture if each has its caption, or else one for all."""
        count, labels = len(pictures), self._labels("fig-", len(pictures))
        if len(self.fig_cap) > count or len(self.fig_subcap) > count:
            self.reader.findings.note(f"this cell has more captions than its {count} figure(s)", self.where)
        if len(self.fig_cap) > 1 or not (self.fig_subcap or self.options.layout_ncol):
            captions = _one_each(self.fig_cap, count)
            return [tree.Figure([pictures[at]], captions[at], labels[at], where=self.where) for at in range(count)]
        columns = min(self.options.layout_ncol or 1, count)
        whole = tree.Figure(in_columns(pictures, columns), _one_each(self.fig_cap, 1)[0], self._labels("fig-", 1)[0])
        whole.where, whole.columns = self.where, columns
        if self.fig_subcap and 1 < count <= len(ascii_lowercase):
            captions = _one_each(self.fig_subcap, count)
            whole.subfigures = [tree.Subfigure(captions[at], labels[at][:1]) for at in range(count)]
        return [whole]

    def _caption_tables(self, tables: list[tree.Table]) -> None:
        if not (self.tbl_cap or self.options.label.startswith("tbl-")):
            return
        if len(tables) < max(len(self.tbl_cap), 1):
            self.reader.findings.note(f"this cell has a table's label or caption, but shows {len(tables)}", self.where)
        captions, labels = _one_each(self.tbl_cap, len(tables)), self._labels("tbl-", len(tables))
        for table, caption, names in zip(tables, captions, labels, strict=True):
            table.caption, table.labels = caption or table.caption, names


def _one_each(captions: list[list[Inline]], count: int) -> list[list[Inline]]:
    return [*captions, *([] for _ in range(count))][:count]


def _joined(outputs: list[Output]) -> list[Output]:
    """What is printed at one go is one block."""
    joined: list[Output] = []
    for output in outputs:
        last = joined[-1] if joined else None
        if (
            isinstance(output, Printed)
            and isinstance(last, Printed)
            and "stdout" not in {output.source} ^ {last.source}
        ):
            joined[-1] = replace(last, text=f"{last.text.rstrip()}\n{output.text}")
        else:
            joined.append(output)
    return joined
