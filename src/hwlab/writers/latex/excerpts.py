"""Tables and values for a co-author's document, which need have no package but booktabs and array."""

import re
from collections.abc import Mapping

from hwlab import maths
from hwlab.errors import Location
from hwlab.model import tree
from hwlab.writers.latex.writer import LatexWriter

_ALIGNMENTS = {"l": "raggedright", "c": "centering", "r": "raggedleft"}
_STAND_INS = {  # for what amsmath and amssymb would define
    r"\text": r"[1]{\mbox{#1}}",
    r"\operatorname": r"[1]{\mathop{\mathrm{#1}}\nolimits}",
    r"\boldsymbol": r"[1]{\mbox{\boldmath$#1$}}",
    r"\mathbb": r"{\mathbf}",
    r"\tfrac": r"{\frac}",
    r"\dfrac": r"{\frac}",
    r"\lVert": r"{\Vert}",
    r"\rVert": r"{\Vert}",
    r"\lvert": r"{\vert}",
    r"\rvert": r"{\vert}",
    r"\checkmark": r"{\surd}",
}
_VALUES = r"""% Written by hwlab. \input this file, and write \hwlabvalue{NAME} for the value of a step.
\providecommand{\hwlabvalue}[1]{%
  \ifcsname hwlab value \detokenize{#1}\endcsname\csname hwlab value \detokenize{#1}\endcsname
  \else\PackageError{hwlab}{There is no value named `\detokenize{#1}'}{See values.tex.}\fi}
"""


class Excerpts(LatexWriter):
    """Links, colours and footnotes stay behind."""

    def _escape(self, text: str, where: Location) -> str:
        escaped = super()._escape(text, where)
        return rf"{{\fontencoding{{T1}}\selectfont {escaped}}}" if re.search('["«»‹›„‚À-ſ]', text) else escaped

    def number(self, node: tree.Number) -> str:
        return re.sub(r"\$(.*)\$", r"\\ensuremath{\1}", super().number(node))

    def styled(self, node: tree.Styled) -> str:
        if node.style == "underline":
            return rf"\underline{{{self.inline(node.children)}}}"
        return super().styled(node) if node.style in ("sub", "super") else self.inline(node.children)

    def link(self, node: tree.Link) -> str:
        return self.inline(node.children)

    def jump(self, node: tree.Jump) -> str:
        return self.inline(node.children)

    def footnote(self, node: tree.Footnote) -> str:
        return ""

    def false_claim(self, text: str) -> str:
        return text

    def _definitions(self, body: str) -> str:
        macros = self._macros() if "$" in body else []
        lines = [rf"\let\{name}\relax\newcommand{{\{name}}}[{count}]{{{tex}}}" for name, count, tex in macros]
        used = set(re.findall(r"\\[a-zA-Z]+", "".join([body, *lines])))
        lines += [rf"\providecommand{{{name}}}{tex}" for name, tex in _STAND_INS.items() if name in used]
        lines += maths.latex_support("\n".join([body, *lines])).splitlines()
        return "".join(f"{line}%\n" for line in lines)

    def tabular(self, node: tree.Table) -> str:
        """Without a float or a caption, which are the co-author's to choose."""
        lines: list[str] = []
        for panel in self.materials.panels(node, self.layout.width):
            columns = "".join(
                rf">{{\{_ALIGNMENTS[align[0]]}\arraybackslash}}p{{{width:.1f}em}}" if width else align[0]
                for align, width in zip(panel.aligns, panel.widths, strict=True)
            )
            rows = (
                r"\addlinespace " * (at in panel.groups) + self._row(row, panel) for at, row in enumerate(panel.rows)
            )
            lines += [r"\par\medskip"] * bool(lines)
            lines += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", *self._head(panel), r"\midrule", *rows]
            lines += [r"\bottomrule", r"\end{tabular}"]
        body = "\n".join(lines)
        return f"% Written by hwlab. It needs booktabs and array.\n{{%\n{self._definitions(body)}{body}}}%\n"

    def values(self, values: Mapping[str, tree.Text | tree.Number]) -> str:
        return _VALUES + "".join(
            rf"\expandafter\def\csname hwlab value \detokenize{{{name}}}\endcsname{{{self.inline([words])}}}" + "\n"
            for name, words in values.items()
        )
