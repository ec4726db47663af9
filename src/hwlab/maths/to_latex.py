"""Formulas for pdfLaTeX, which reads the author's TeX itself. Only what it would get wrong is rewritten."""

import re
from collections.abc import Callable, Mapping, Sequence

from hwlab.maths.colours import XCOLOR, colour_code
from hwlab.maths.formula import Formula, read_macro_body
from hwlab.maths.macros import read_macro
from hwlab.maths.tokens import COMMAND, MARK, MathsError
from hwlab.maths.vocabulary import BORROWED, REFUSED, STANDARD, refuse

_INLINE = {"gather": "gathered", "multline": "multlined", "alignat": "alignedat"}
_BRACED = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_OPERATORS = "|".join(name for name, body in STANDARD.items() if body.startswith(r"\operatorname"))
_ALPHABET = r"\\(?:math(?:rm|bf|it|sf|tt|bb|frak|cal|scr)|boldsymbol|bm|text)"
_ACCENT = r"\\(?:hat|widehat|bar|overline|tilde|widetilde|vec|dot|ddot|check|breve|underline|sqrt)"
_MENDS = [
    # A blank line would end the paragraph.
    (r"\n\s*\n", "\n"),
    # split cannot stand in a box, and so could not shrink.
    (r"\\(begin|end)\s*\{split\}", r"\\\1{aligned}"),
    # An array would look past the space for an option.
    (r"(\\\\\s+)(?=[\[*])", r"\1{}"),
    (r"(\\begin\{(?:aligned|gathered)\}\s*)(?=\[(?![tcb]\]))", r"\1{}"),
    (r"\\newline(?![a-zA-Z])", r"\\\\"),
    # LaTeX wants braces here, though people seldom write them.
    (rf"([_^])\s*(\\(?:{_OPERATORS}|dots|ldots|cdots|neq?|notin)(?![a-zA-Z]))", r"\1{\2}"),
    (rf"([_^]|{_ACCENT})\s*((?:{_ALPHABET}|{_ACCENT}|\\operatorname)\s*{_BRACED})", r"\1{\2}"),
    (r"\\(left|right|middle)\s*\{(\\[a-zA-Z]+|\\?[^a-zA-Z{}\\])\}", r"\\\1\2 "),
    # Its double-struck and calligraphic fonts have only capitals, and other signs in the places of the rest.
    (r"\\(?:mathbb|Bbb)(?![a-zA-Z])(?!\s*(?:\{[A-Z ]*\}|[A-Z]))", r"\\doublestruck"),
    (r"\\math(cal|scr)\s*\{([a-z0-9]+)\}", r"\\mathit{\2}"),
]

# For each command that the template's packages lack, its definition. An author's own definition comes first, and stays.
_SUPPORT = {
    r"\fitline": r"""
\providecommand{\fitline}[2][0pt]{\sbox0{$\displaystyle#2$}\dimen0=\dimexpr\linewidth-#1\relax
  \ifdim\wd0>\dimen0 \resizebox{\dimen0}{!}{\box0}\else#2\fi}""",
    r"\fitrows": r"""
\providecommand{\hwlab@measured}[2]{\renewenvironment{#1}{$\displaystyle\begin{#2}}{\end{#2}$}}
\providecommand{\hwlab@size}{}
\providecommand{\fitrows}[2][0pt]{%
  \sbox0{\renewcommand{\tag}{\@ifstar\@gobble\@gobble}\let\label\@gobble\let\notag\relax\let\intertext\@gobble
    \let\shortintertext\@gobble\let\shoveleft\@firstofone\let\shoveright\@firstofone\let\displaybreak\relax
    \hwlab@measured{align*}{aligned}\hwlab@measured{flalign*}{aligned}\hwlab@measured{alignat*}{alignedat}%
    \hwlab@measured{gather*}{gathered}\hwlab@measured{multline*}{gathered}#2}%
  \begingroup\allowdisplaybreaks[1]%
  \ifdim\wd0>\dimexpr\linewidth-#1\relax
    \edef\hwlab@size{\strip@pt\dimexpr\f@size pt*\numexpr\dimexpr0.97\linewidth-#1\relax\relax/\wd0\relax}%
    \edef\maketag@@@##1{\hbox{\noexpand\fontsize{\f@size}{\f@baselineskip}\noexpand\normalfont##1}}%
    \fontsize{\hwlab@size}{\f@baselineskip}\selectfont
  \fi
  #2\endgroup\ignorespaces}""",
    r"\doublestruck": r"""
\providecommand{\hwlab@twice}[1]{\mathrlap{\mathrm{#1}}\mkern2mu\mathrm{#1}}
\providecommand{\hwlab@struck}[1]{\ifcat\noexpand#1\relax#1\else\ifx#11\mathrm{1}\mkern-4.5mu\mathrm{l}\else
  \ifnum`#1<`A \hwlab@twice{#1}\else\ifnum`#1>`Z \hwlab@twice{#1}\else\mathbb{#1}\fi\fi\fi\fi}
\DeclareRobustCommand{\doublestruck}[1]{{\@tfor\hwlab@letter:=#1\do{\expandafter\hwlab@struck\hwlab@letter}}}""",
    r"\mathscr": r"""
\@ifundefined{mathscr}{\usepackage{mathrsfs}}{}""",
    r"\paireddelimiter": r"""
\providecommand{\hwlab@grown}[3]{\mathopen{}\mathclose{\left#1#3\right#2}}
\def\hwlab@sized#1#2[#3]#4{\ifx\relax#3\relax\mathopen#1#4\mathclose#2\else\mathopen{#3#1}#4\mathclose{#3#2}\fi}
\DeclareRobustCommand{\paireddelimiter}[2]{\@ifstar{\hwlab@grown{#1}{#2}}{\@testopt{\hwlab@sized{#1}{#2}}{}}}""",
    r"\withoption": r"""
\def\hwlab@option#1[#2]{#1{#2}}
\DeclareRobustCommand{\withoption}[2]{\@testopt{\hwlab@option#1}{#2}}""",
    r"\cancel": r"""
\providecommand{\cancel}[1]{\strikeout{1}{0}{#1}}""",
    r"\bcancel": r"""
\providecommand{\bcancel}[1]{\strikeout{0}{1}{#1}}""",
    r"\xcancel": r"""
\providecommand{\xcancel}[1]{\strikeout{1}{1}{#1}}""",
    r"\strikeout": r"""
\providecommand{\hwlab@line}[2]{\rlap{\setlength{\unitlength}{1pt}\edef\hwlab@points{\noexpand\qbezier
  (0,\strip@pt\dimexpr#1\relax)(\strip@pt\dimexpr\wd0/2\relax,\strip@pt\dimexpr(#1+#2)/2\relax)%
  (\strip@pt\wd0,\strip@pt\dimexpr#2\relax)}\begin{picture}(0,0)\hwlab@points\end{picture}}}
\def\hwlab@strike#1#2#3#4{\sbox0{$\m@th#3#4$}\ifnum#1=1 \hwlab@line{-1pt-\dp0}{1pt+\ht0}\fi
  \ifnum#2=1 \hwlab@line{1pt+\ht0}{-1pt-\dp0}\fi\box0}
\DeclareRobustCommand{\strikeout}[3]{{\mathpalette{\hwlab@strike#1#2}{#3}}}""",
}


def to_latex(formula: Formula, escape: Callable[[str], str], labels: Sequence[str] = ()) -> str:
    """`labels` has, for each line of a display, the TeX that numbers it, or ""."""
    _check(formula.tex)
    rows = [_mended(row, formula.texts, escape).strip() for row in formula.rows]
    # A row that ends in a backslash ended in "\ ".
    rows = [row + " " if re.search(r"(?<!\\)(\\\\)*\\$", row) else row for row in rows]
    labels = [*labels, *[""] * (len(rows) - len(labels))]
    room = "[3.5em]" if any(labels) else ""
    if not formula.environment:
        body = rows[0] or "{}"
        return f"\\[\n\\fitline{room}{{{body}}}{labels[0]}\n\\]" if formula.display else f"${body}$"

    name = formula.environment
    argument = f"{{{formula.pairs}}}" if name == "alignat" else ""
    if name == "eqnarray":  # which cannot take a \tag
        name, argument = "alignat", "{2}"
        rows = [_as_two_pairs(row) for row in rows]
    if name == "multline" and any(labels[:-1]):  # which takes only one
        name = "gather"
        rows = [rows[0] + r"\qquad\qquad", *rows[1:-1], r"\qquad\qquad " + rows[-1]]
    rows = ["{}" + row if row.startswith(("[", "*")) else row for row in rows]
    ends = (*formula.breaks, "")
    body = "\n".join(
        f"{row} {label} {end}".rstrip(" ") if label else f"{row} {end}"
        for row, label, end in zip(rows, labels, ends, strict=True)
    )
    if not formula.display:
        name = _INLINE.get(name, "aligned")
        return f"$\\begin{{{name}}}{argument}{body}\\end{{{name}}}$"
    return f"\\fitrows{room}{{\\begin{{{name}*}}{argument}\n{body}\n\\end{{{name}*}}}}"


def latex_macros(macros: Mapping[str, str], escape: Callable[[str], str]) -> list[tuple[str, int, str]]:
    """The name, the count of arguments and the body of each \\newcommand that these macros need."""
    commands = []
    for name, definition in macros.items():
        macro = read_macro(definition)
        try:
            _check(definition)
            body = _mended(*read_macro_body(macro.body), escape)
        except MathsError as error:
            raise MathsError(f"in the macro \\{name}: {error}") from None
        if macro.default is None:
            commands.append((name, macro.count, body))
        else:
            default = _mended(*read_macro_body(macro.default), escape)
            inner = "hwlabwithoption" + (name if name.isalpha() else chr(ord("A") + int(name)))
            commands += [(inner, macro.count, body), (name, 0, f"\\withoption\\{inner}{{{default}}}")]
    return commands


def latex_support(latex: str) -> str:
    """The lines that this LaTeX needs before \\begin{document}, beyond the packages of the template."""
    definitions: dict[str, str] = {}
    pending = [latex]
    while pending:
        for command in sorted(set(COMMAND.findall(pending.pop())) - set(definitions)):
            if command in _SUPPORT:
                definitions[command] = _SUPPORT[command].strip()
            elif command[1:] in BORROWED:
                macro = read_macro(BORROWED[command[1:]])
                count = f"[{macro.count}]" if macro.count else ""
                definitions[command] = f"\\providecommand{{{command}}}{count}{{{_mended(macro.body, [], str)}}}"
            else:
                continue
            pending.append(definitions[command])
    lines = list(definitions.values())
    if "matrix" in latex:
        lines.append(r"\setcounter{MaxMatrixCols}{100}")
    return "\n".join([r"\makeatletter", *lines, r"\makeatother", ""]) if lines else ""


def _check(tex: str) -> None:
    for found in COMMAND.finditer(tex):
        if found[0] in REFUSED:
            refuse(found[0], tex.count("\n", 0, found.start()))
    # Both are other ways to spell a command.
    if "^^" in tex:
        raise MathsError("^ lacks an argument", tex.count("\n", 0, tex.index("^^")))
    for found in re.finditer(r"\\(?:begin|end)\s*\{\s*([^{}]*?)\s*\}", tex):
        if "\\" + found[1] in REFUSED or found[1].startswith(("document", "filecontents")):
            raise MathsError(
                f"the environment {found[1]!r} does not work in a formula", tex.count("\n", 0, found.start())
            )


def _mended(tex: str, texts: Sequence[str], escape: Callable[[str], str]) -> str:
    for pattern, replacement in _MENDS:
        tex = re.sub(pattern, replacement, tex)
    tex = re.sub(r"(\\(?:text)?color)\s*\{([^{}]*)\}", _known_colour, tex)
    tex = re.sub(r"(\\[a-zA-Z]+)(?=\ue000)", r"\1 ", tex)
    return MARK.sub(lambda found: escape(texts[int(found[1])]), tex)


def _known_colour(found: re.Match[str]) -> str:
    code = None if found[2] in XCOLOR else colour_code(found[2].replace(" ", ""))
    return f"{found[1]}[HTML]{{{code[1:].upper()}}}" if code else found[0]


def _as_two_pairs(row: str) -> str:
    """A row of eqnarray for alignat: the second & becomes &&, so that the third column is set flush left."""
    depth = 0
    tabs = []
    for found in re.finditer(r"\\begin|\\end|\\.|[{}&]", row):
        depth += {"{": 1, r"\begin": 1, "}": -1, r"\end": -1}.get(found[0], 0)
        if found[0] == "&" and depth == 0:
            tabs.append(found.start())
    if len(tabs) < 2:
        return row
    first, second = tabs[:2]
    return rf"{row[:first]}&\quad{{{row[first + 1 : second]}}}\quad&&\mathopen{{}}{row[second + 1 :]}"
