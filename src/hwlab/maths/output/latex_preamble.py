"""Definitions for what formulas use and the packages of the LaTeX template lack."""

from hwlab.maths.output.to_latex import mended
from hwlab.maths.parse.macros import read_macro
from hwlab.maths.parse.tokens import COMMAND
from hwlab.maths.signs.rare_signs import rare_sign
from hwlab.maths.signs.vocabulary import BORROWED, PLAIN_TABLES

# An author's own definition comes earlier in the preamble, and stays.
_SUPPORT = {
    r"\fitline": r"""
\providecommand{\fitline}[2][0pt]{\sbox0{$\displaystyle#2$}\dimen0=\dimexpr\linewidth-#1\relax
  \ifdim\dimexpr\ht0+\dp0>.88\textheight
    \sbox0{\resizebox*{!}{.88\textheight}{\box0}}\ifdim\wd0>\dimen0 \resizebox{\dimen0}{!}{\box0}\else\box0\fi
  \else\ifdim\wd0>\dimen0 \resizebox{\dimen0}{!}{\box0}\else#2\fi\fi}""",
    r"\fitrows": r"""
\providecommand{\hwlab@measured}[2]{\renewenvironment{#1}{$\displaystyle\begin{#2}}{\end{#2}$}}
\providecommand{\numbered}[1]{#1}
\providecommand{\fitrows}[2][0pt]{%
  \sbox0{\let\numbered\@gobble\let\intertext\@gobble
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
\@ifundefined{mathscr}{\DeclareMathAlphabet{\mathscr}{U}{rsfs}{m}{n}}{}""",
    r"\paireddelimiter": r"""
\providecommand{\hwlab@grown}[3]{\left#1#3\right#2}
\def\hwlab@sized#1#2[#3]#4{\ifx\relax#3\relax\mathopen#1#4\mathclose#2\else\mathopen{#3#1}#4\mathclose{#3#2}\fi}
\DeclareRobustCommand{\paireddelimiter}[2]{\@ifstar{\hwlab@grown{#1}{#2}}{\@testopt{\hwlab@sized{#1}{#2}}{}}}""",
    r"\withoption": r"""
\def\hwlab@option#1[#2]{#1{#2}}
\DeclareRobustCommand{\withoption}[2]{\@testopt{\hwlab@option#1}{#2}}""",
    r"\struckarrow": r"""
\providecommand{\struckarrow}[1]{\mathrel{\sbox0{$#1$}\rlap{\hbox to\wd0{\hss$/$\hss}}\box0}}""",
    r"\onaxis": r"""
\providecommand{\onaxis}[1]{\vcenter{\hbox{$#1$}}}""",
    r"\sout": r"""
\providecommand{\sout}[1]{{\ifmmode\sbox0{$#1$}\else\sbox0{#1}\fi\rlap{\rule[0.5ex]{\wd0}{0.4pt}}\box0}}""",
    r"\Vvert": r"""
\providecommand{\Vvert}{{|\mkern-1.5mu|\mkern-1.5mu|}}""",
    r"\llangle": r"""
\providecommand{\llangle}{\mathopen{\langle\!\langle}}""",
    r"\rrangle": r"""
\providecommand{\rrangle}{\mathclose{\rangle\!\rangle}}""",
    r"\iddots": r"""
\providecommand{\iddots}{\mathinner{\reflectbox{$\ddots$}}}""",
    r"\adots": r"""
\providecommand{\adots}{\iddots}""",
    r"\utilde": r"""
\providecommand{\utilde}[1]{\underset{\raisebox{2pt}[0pt]{$\scriptstyle\sim$}}{#1}}""",
    r"\mathsfit": r"""
\providecommand{\mathsfit}[1]{\text{\sffamily\slshape#1}}""",
    r"\scr": r"""
\providecommand{\scr}{\@fontswitch\relax\mathscr}""",
    r"\xlongequal": r"""
\providecommand{\xlongequal}[2][]{\ext@arrow0099{\arrowfill@\Relbar\Relbar\Relbar}{#1}{#2}}""",
    r"\xtwoheadrightarrow": r"""
\providecommand{\xtwoheadrightarrow}[2][]{\ext@arrow0359{\arrowfill@\relbar\relbar\twoheadrightarrow}{#1}{#2}}""",
    r"\xtwoheadleftarrow": r"""
\providecommand{\xtwoheadleftarrow}[2][]{\ext@arrow3095{\arrowfill@\twoheadleftarrow\relbar\relbar}{#1}{#2}}""",
    r"\xtofrom": r"""
\providecommand{\xtofrom}[2][]{\overset{#2}{\underset{#1}{\rightleftarrows}}}""",
    r"\xlongrightarrow": r"""
\providecommand{\xlongrightarrow}{\xrightarrow}""",
    r"\xlongleftarrow": r"""
\providecommand{\xlongleftarrow}{\xleftarrow}""",
    r"\widecheck": r"""
\providecommand{\widecheck}[1]{\overset{\raisebox{-2pt}[0pt]{\scalebox{1.8}[0.6]{$\scriptstyle\vee$}}}{#1}}""",
    r"\overparen": r"""
\providecommand{\overparen}[1]{\overset{\hwlab@arc\frown{#1}}{#1}}
\providecommand{\hwlab@arc}[2]{\sbox0{$#2$}\smash{\resizebox{\wd0}{\height}{$#1$}}}""",
    r"\underparen": r"""
\providecommand{\underparen}[1]{\underset{\hwlab@arc\smile{#1}}{#1}}
\providecommand{\hwlab@arc}[2]{\sbox0{$#2$}\smash{\resizebox{\wd0}{\height}{$#1$}}}""",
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


def latex_support(latex: str) -> str:
    """The lines that this LaTeX needs before \\begin{document}, beyond the packages of the template."""
    definitions: dict[str, str] = {}
    pending = [latex]
    while pending:
        for command in sorted(set(COMMAND.findall(pending.pop())) - set(definitions)):
            if command in _SUPPORT:
                definitions[command] = _SUPPORT[command].strip()
            elif command[1:] in BORROWED and command[1:] not in PLAIN_TABLES:
                macro = read_macro(BORROWED[command[1:]])
                count = f"[{macro.count}]" if macro.count else ""
                definitions[command] = f"\\providecommand{{{command}}}{count}{{{mended(macro.body, [], str)}}}"
            elif rare := rare_sign(command):
                definitions[command] = f"\\providecommand{{{command}}}{{{mended(rare, [], str)}}}"
            else:
                continue
            pending.append(definitions[command])
    lines = list(definitions.values())
    if "matrix" in latex:
        lines.append(r"\setcounter{MaxMatrixCols}{100}")
    return "\n".join([r"\makeatletter", *lines, r"\makeatother", ""]) if lines else ""
