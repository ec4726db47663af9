"""A cell on the page: its code, and then its outputs, as its options ask."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from string import ascii_lowercase
from typing import assert_never

from hwlab.cells.outputs import Chart, Drawn, Marked, Output, Printed, Unprintable
from hwlab.model import tree
from hwlab.model.remarks import quiet
from hwlab.model.tree import TEXT_WIDTH, Block, Inline, Picture
from hwlab.readers import marks
from hwlab.readers.attributes import is_share, points
from hwlab.readers.cells.charts import exported
from hwlab.readers.constructs.images import in_columns, side_by_side, sized
from hwlab.readers.dialects import HTML
from hwlab.readers.files.notebook import Cell
from hwlab.readers.html.blocks import read_html
from hwlab.readers.markdown.reader import Reader

_ONE_FORMULA = re.compile(r"\$(?!\$)(?:\\displaystyle)?([^$]+)\$")
_DIAGRAMS = ("mermaid", "dot", "tikz")  # their source stands for the picture, which `echo` does not hide
_ONE_BLOCK = ({"stdout"}, {"stderr"}, {"value"}, {"stderr", "value"})  # sources of text that follow one another
_EMPTY_FRAME = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="300" height="60">'
    '<rect x="1" y="1" width="298" height="58" fill="none" stroke="#999" stroke-dasharray="4"/>'
    '<text x="150" y="35" text-anchor="middle" font-size="14" font-style="italic" fill="#666">{}</text></svg>'
)

NOT_RUN = Unprintable("the cell was not run")  # in place of a cell's outputs


class CellOnPage:
    """`captions` are those of its options, in their order, with their values. In an outline, `outputs` is None."""

    def __init__(self, reader: Reader, cell: Cell, captions: list[str], outputs: list[Output] | None) -> None:
        self.reader, self.cell, self.options, self.outputs = reader, cell, cell.options, outputs
        self.where = reader.place(cell.start)
        words = iter([reader.words_of(caption, reader.row) for caption in captions])
        typed = (cell.options.fig_cap, cell.options.fig_subcap, cell.options.tbl_cap)
        self.fig_cap, self.fig_subcap, self.tbl_cap = ([next(words, []) for _ in group] for group in typed)

    def blocks(self) -> list[Block]:
        cell, options = self.cell, self.options
        listed = options.include and cell.code.strip() and (options.echo or cell.language in _DIAGRAMS)
        listing = tree.Listing(cell.code, cell.language, where=self.reader.place(cell.line))
        blocks: list[Block] = [self.reader.placed(listing)] if listed else []
        if options.include and options.output:
            return [*blocks, *(self._stand_ins() if self.outputs is None else self._shown(self.outputs))]
        told = ["skipped"] * bool(listed) + ["error"] * (not options.error)  # such an error has stopped the run
        printed = (output for output in self.outputs or [] if isinstance(output, Printed))
        return [*blocks, *(self._printed(output) for output in printed if output.source in told)]

    def _stand_ins(self) -> list[Block]:
        """Enough to check the captions and to know the labels."""
        label = self.options.label
        words = [node for caption in (*self.fig_cap, *self.fig_subcap, *self.tbl_cap) for node in caption]
        labels = [label, *(f"{label}-{count}" for count in range(1, len(self.fig_cap + self.fig_subcap) + 1))]
        return [tree.Figure([], words, labels, where=self.where)] if label or words else []

    @property
    def _is_figure(self) -> bool:
        return bool(self.fig_cap or self.fig_subcap or self.options.label.startswith("fig-"))

    @property
    def _is_table(self) -> bool:
        return bool(self.tbl_cap or self.options.label.startswith("tbl-"))

    def _is_wanted(self, output: Output) -> bool:
        if isinstance(output, Drawn | Chart):
            return self.options.fig_show != "hide"
        if isinstance(output, Printed) and output.source == "stderr":
            return bool(self.options.warning)
        return self.options.results != "hide" or (isinstance(output, Printed) and output.source == "error")

    def _not_run(self) -> list[Block | Picture]:
        """Its captions and numbers stay, for the prose that refers to them."""
        if not self.options.eval:
            return []
        frames = max(len(self.fig_cap), len(self.fig_subcap), self._is_figure)
        parts: list[Block | Picture] = [self._empty_frame(NOT_RUN.kind) for _ in range(frames)]
        for _ in range(max(len(self.tbl_cap), self._is_table)):
            words = quiet(f"Not shown: {NOT_RUN.kind}", self.where).children
            grid = tree.Grid([[tree.Cell([tree.Text("")])]], [[tree.Cell(words)]], ["left"])
            parts.append(tree.Table(grid, where=self.where))
        return parts

    def _shown(self, outputs: list[Output]) -> list[Block]:
        wanted = _joined(filter(self._is_wanted, outputs))
        groups = [[part] for part in self._not_run()] if outputs == [NOT_RUN] else list(map(self._parts, wanted))
        parts = self._with_tables_captioned(groups)
        pictures = [part for part in parts if isinstance(part, Picture)]
        numbered = self._is_figure
        failed = any(isinstance(output, Printed) and output.source == "error" for output in outputs)
        if numbered and not pictures and self.options.fig_show != "hide" and outputs != [NOT_RUN]:
            if not failed:
                self.reader.findings.note("this cell has a figure's label or caption, but draws none", self.where)
            pictures = [self._empty_frame("no figure was drawn")]
            parts += pictures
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
            case Printed(source="stdout") if "asis" in (self.options.output, self.options.results):
                return self._parts(Marked(output.text, "markdown"))
            case Printed():
                return [self._printed(output)]
            case Drawn():
                return [self._picture(output)]
            case Marked():
                text = marks.FORBIDDEN.sub("\ufffd", output.text)
                if output.language == "html":
                    with reader.output_of(self.cell.start, HTML):
                        return [*read_html(reader, text)]
                if output.language == "latex" and (formula := _ONE_FORMULA.fullmatch(text.strip())):
                    text = f"$${formula[1]}$$"
                with reader.output_of(self.cell.start):
                    return [*reader.blocks_of(text, 0, indented_code=output.language == "markdown")]
            case Chart():
                try:
                    return [self._picture(exported(output, reader.surroundings.pictures.memo))]
                except ValueError as error:
                    return [self._gap("chart", f"this cell's chart {error}")]
            case Unprintable():
                advice = f"this cell's {output.kind} cannot be printed, and leaves a gap; show a still image instead"
                return [self._gap(output.kind, advice)]
        assert_never(output)

    def _printed(self, output: Printed) -> Block:
        if output.source == "skipped":
            return quiet(output.text, self.where)
        listing = self.reader.placed(tree.Listing(output.text.strip("\n"), printed=True, where=self.where))
        if output.source == "error":
            return tree.Callout([listing], "important", [tree.Text("Error", where=self.where)], where=self.where)
        return listing

    def _gap(self, kind: str, note: str) -> Picture | Block:
        """That of a figure keeps its number."""
        self.reader.findings.note(note, self.where)
        return self._empty_frame(kind) if self._is_figure else tree.Gap(f"Not shown: {kind}", where=self.where)

    def _empty_frame(self, why: str) -> Picture:
        words = f"Not shown: {why}"
        return self.reader.surroundings.pictures.of_bytes("gap.svg", _EMPTY_FRAME.format(words).encode(), words)

    def _picture(self, output: Drawn) -> Picture | Block:
        try:
            picture = self.reader.surroundings.pictures.of_bytes(f"output.{output.suffix}", output.data, "")
        except ValueError as error:
            return self._gap("image", f"the image {error}")
        width = points(self.options.out_width) or output.width or sized(picture, "", "").width
        alt, relative = " ".join(self.options.fig_alt), is_share(self.options.out_width)
        return replace(picture, width=min(width, TEXT_WIDTH), alt=alt, relative=relative)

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

    def _with_tables_captioned(self, groups: list[list[Block | Picture]]) -> list[Block | Picture]:
        """Each group is one output. A table's own title, such as that of a model's summary, takes no number."""
        of_each = [[part for part in group if isinstance(part, tree.Table)] for group in groups]
        tables = [table for some in of_each for table in (some if len(self.tbl_cap) > 1 else some[:1])]
        if self._is_table and any(groups) and len(tables) < max(len(self.tbl_cap), 1):
            self.reader.findings.note(f"this cell has a table's label or caption, but shows {len(tables)}", self.where)
        given = zip(_one_each(self.tbl_cap, len(tables)), self._labels("tbl-", len(tables)), strict=True)
        numbered = dict(zip(tables, given, strict=True)) if self._is_table else {}
        parts: list[Block | Picture] = []
        for part in (part for group in groups for part in group):
            if isinstance(part, tree.Table) and part in numbered:
                caption, labels = numbered[part]
                part = replace(part, caption=caption or part.caption, labels=labels)
            elif isinstance(part, tree.Table) and part.caption and not part.labels:
                title = tree.Paragraph([tree.Strong(part.caption)], where=self.where)
                parts.append(tree.Centred([title], is_title=True, where=self.where))
                part = replace(part, caption=[])
            parts.append(part)
        return parts


def _one_each(captions: list[list[Inline]], count: int) -> list[list[Inline]]:
    return [*captions, *([] for _ in range(count))][:count]


def _joined(outputs: Iterable[Output]) -> list[Output]:
    """What is printed at one go is one block."""
    joined: list[Output] = []
    for output in outputs:
        last = joined[-1] if joined else None
        if isinstance(output, Printed) and isinstance(last, Printed) and {output.source, last.source} in _ONE_BLOCK:
            joined[-1] = replace(last, text=f"{last.text.rstrip()}\n{output.text}")
        else:
            joined.append(output)
    return joined
