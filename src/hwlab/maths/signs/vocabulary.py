"""Commands that are defined in terms of others, and commands that are refused."""

from hwlab.maths.parse.tokens import MathsError
from hwlab.maths.signs.symbols import GREEK, UPRIGHT_GREEK, sign_table

_FUNCTIONS = "arccos arcsin arctan arg cos cosh cot coth csc deg dim exp hom ker lg ln log sec sin sinh tan tanh"
_OTHER_FUNCTIONS = "arccot arccsc arcctg arcsec arctg ch cosec cotg csch ctg cth sech sh tg"
_ACCENTS = "acute bar breve check ddot dot grave hat tilde vec"
_WITH_LIMITS = "det gcd inf lim max min Pr sup"

_LATIN_CAPITALS = sign_table("AAlpha BBeta EEpsilon ZZeta HEta IIota KKappa MMu NNu OOmicron PRho TTau XChi")
_PUNCTUATION = sign_table("""
    ,comma .period ;semicolon :mathcolon !exclam ?question +plus =equal <less >greater /mathslash @atsign
""")
# Plain TeX's commands for tables, which MathJax knows and amsmath forbids, and the environments that replace them.
PLAIN_TABLES = {
    **{f"{kind}matrix": f"{kind}matrix" for kind in ("", "small", *"pbBvV")},
    "array": "matrix",
    "cases": "cases*",
    "eqalign": "aligned",
    "displaylines": "gathered",
}
# MathJax lets a display stand inside a formula, where it acts as the environment on the right.
INNER_FORMS = {"align": "aligned", "alignat": "alignedat", "gather": "gathered", "multline": "multlined"}

# What LaTeX has, with the packages of the template.
STANDARD = {
    **{name: rf"\operatorname{{{name}}}" for name in _FUNCTIONS.split()},
    **{name: rf"\operatorname*{{{name}}}" for name in _WITH_LIMITS.split()},
    "liminf": r"\operatorname*{lim\,inf}",
    "limsup": r"\operatorname*{lim\,sup}",
    "injlim": r"\operatorname*{inj\,lim}",
    "projlim": r"\operatorname*{proj\,lim}",
    "varliminf": r"\mathop{\underline{\mathrm{lim}}}",
    "varlimsup": r"\mathop{\overline{\mathrm{lim}}}",
    "varinjlim": r"\mathop{\underrightarrow{\mathrm{lim}}}",
    "varprojlim": r"\mathop{\underleftarrow{\mathrm{lim}}}",
    "operatornamewithlimits": r"\operatorname*",
    "bmod": r"\mathbin{\mkern1mu\mathrm{mod}\mkern1mu}",
    "mod": r"\mathchoice{\mkern18mu}{\mkern12mu}{\mkern12mu}{\mkern12mu}\mathrm{mod}\,\,#1",
    "pod": r"\mathchoice{\mkern18mu}{\mkern8mu}{\mkern8mu}{\mkern8mu}(#1)",
    "pmod": r"\pod{\mathrm{mod}\mkern6mu#1}",
    "colon": r"\mkern2mu{:}\mkern6mu",
    "iff": r"\;\Longleftrightarrow\;",
    "implies": r"\;\Longrightarrow\;",
    "impliedby": r"\;\Longleftarrow\;",
    "And": r"\mathrel{\;\&\;}",
    "hdots": r"\ldots",
    "dotsc": r"\ldots",
    "dotso": r"\ldots",
    "dotsb": r"\cdots",
    "dotsm": r"\cdots",
    "dotsi": r"\!\cdots",
    "idotsint": r"\int\!\cdots\int",
    "smallint": r"\mathop{\textstyle\int}",
    "nleqslant": r"\not\leqslant",
    "ngeqslant": r"\not\geqslant",
    "nleqq": r"\not\leqq",
    "ngeqq": r"\not\geqq",
    "nsubseteqq": r"\not\subseteqq",
    "nsupseteqq": r"\not\supseteqq",
    "coloneq": r"\mathrel{\vcentcolon\mathrel{-}}",
    "eqcolon": r"\mathrel{\mathrel{-}\vcentcolon}",
    "Eqqcolon": r"\mathrel{=\dblcolon}",
    "Coloneq": r"\mathrel{\dblcolon\mathrel{-}}",
    "Eqcolon": r"\mathrel{\mathrel{-}\dblcolon}",
    "Colonapprox": r"\mathrel{\dblcolon\approx}",
    "Colonsim": r"\mathrel{\dblcolon\sim}",
    "colonapprox": r"\mathrel{\vcentcolon\approx}",
    "colonsim": r"\mathrel{\vcentcolon\sim}",
    "dfrac": r"{\displaystyle\frac{#1}{#2}}",
    "tfrac": r"{\textstyle\frac{#1}{#2}}",
    "binom": r"{{#1}\choose{#2}}",
    "dbinom": r"{\displaystyle\binom{#1}{#2}}",
    "tbinom": r"{\textstyle\binom{#1}{#2}}",
    "splitfrac": r"{\textstyle{{\textstyle#1\quad}\atop{\textstyle\quad{}#2}}}",
    "splitdfrac": r"{\displaystyle{{\displaystyle#1\quad}\atop{\displaystyle\quad{}#2}}}",
    "substack": r"\begin{subarray}{c}#1\end{subarray}",
    "stackrel": r"\mathrel{\overset{#1}{#2}}",
    "overunderset": r"\overset{#1}{\underset{#2}{#3}}",
    **{name.capitalize(): "\\" + name for name in _ACCENTS.split()},
    "skew": "#[1]#",
    "mathstrut": r"\vphantom{(}",
    "strut": r"\rule[-0.36em]{0em}{1.2em}",
    "bm": r"\boldsymbol",
    "pmb": r"\boldsymbol",
    "Bbb": r"\mathbb",
    "frak": r"\mathfrak",
    "bold": r"\mathbf",
    "varmathbb": r"\mathbb",
    "fbox": r"\boxed{\text{#1}}",
    "llap": r"\mathllap{\text{#1}}",
    "rlap": r"\mathrlap{\text{#1}}",
    "clap": r"\mathclap{\text{#1}}",
    "textsuperscript": r"\ensuremath{{}^{\text{#1}}}",
    "textsubscript": r"\ensuremath{{}_{\text{#1}}}",
    "cramped": "#[2=]#{#1#2}",
    "crampedllap": r"\mathllap",
    "crampedrlap": r"\mathrlap",
    "crampedclap": r"\mathclap",
    "crampedsubstack": r"\substack",
    "mathmbox": "{#1}",
    "lefteqn": r"\mathrlap{\displaystyle#1}",
    "MoveEqLeft": r"#[1=2]#\hspace{#1em}&\hspace{-#1em}",
    "vdotswithin": r"\hphantom{{}#1{}}\mathllap{\vdots\mkern7mu}",
    "underbar": r"\underline{\smash[b]{\text{#1}}}",
    "joinrel": r"\mathrel{\mkern-3mu}",
    "relbar": r"\mathrel{-}",
    "Relbar": "=",
    "mathunderscore": r"\_",
    "slash": "/",
    "adjustlimits": "",
    "allowbreak": "",
    "nobreak": "",
    "nolinebreak": "",
    "qedhere": "",
    "/": "",
    "-": "",
    "@": "",
    "protect": "",
    "relax": "",
    "nonumber": "",
    "notag": "",
    "displaybreak": "#[1=]#",
    "leftroot": "#[1]#",
    "uproot": "#[1]#",
    "bgroup": "{",
    "egroup": "}",
    "sp": "^",
    "sb": "_",
    "LaTeX": r"\text{LaTeX}",
    "TeX": r"\text{TeX}",
}

# What people know from MathJax, KaTeX and other packages. LaTeX is given the same definitions.
BORROWED = {
    "argmin": r"\operatorname*{arg\,min}",
    "argmax": r"\operatorname*{arg\,max}",
    "lt": "<",
    "gt": ">",
    "mathds": r"\mathbb{#1}",
    "mathbbm": r"\mathbb{#1}",
    "degree": r"{}^\circ",
    "omicron": "o",
    "plim": r"\operatorname*{plim}",
    **{name: rf"\operatorname{{{name}}}" for name in _OTHER_FUNCTIONS.split()},
    **{"up" + name[1:-2]: name for name in UPRIGHT_GREEK},
    **{"up" + name[1:]: name for name in GREEK if name[1].isupper()},
    "bra": r"\mathinner{\langle#1|}",
    "ket": r"\mathinner{|#1\rangle}",
    "braket": r"\mathinner{\langle#1\rangle}",
    "lang": r"\langle",
    "rang": r"\rangle",
    "lBrack": r"\llbracket",
    "rBrack": r"\rrbracket",
    "Vbar": r"\Perp",
    "Bot": r"\Perp",
    "nin": r"\notin",
    "mapsfrom": r"\mappedfrom",
    "eqdef": r"\overset{\mathrm{def}}{=}",
    "questeq": r"\overset{?}{=}",
    "wedgeq": r"\overset{\wedge}{=}",
    "dprime": r"\prime\prime",
    "trprime": r"\prime\prime\prime",
    "qprime": r"\prime\prime\prime\prime",
    "increment": r"\Delta",
    "diameter": r"\varnothing",
    "QED": r"\blacksquare",
    "euro": r"\text{\texteuro}",
    "dd": r"\mathrm{d}",
    "overbar": r"\overline{#1}",
    **{"sp" + name: rf"{{\{name}{{\ }}}}" for name in ("hat", "tilde", "check", "breve", "dot", "ddot")},
    "wideparen": r"\overparen",
    **{name[1:]: char for name, char in _PUNCTUATION.items()},
    "percent": r"\%",
    "octothorpe": r"\#",
    "ampersand": r"\&",
    "binampersand": r"\mathbin{\&}",
    **{name: rf"\begin{{{environment}}}#1\end{{{environment}}}" for name, environment in PLAIN_TABLES.items()},
    **{name[1:]: rf"\mathrm{{{letter}}}" for name, letter in _LATIN_CAPITALS.items()},
    "mathbfit": r"\boldsymbol{#1}",
    "mathbold": r"\boldsymbol{#1}",
    "mathsfbf": r"\boldsymbol{\mathsf{#1}}",
    "mathsfbfit": r"\boldsymbol{\mathsfit{#1}}",
    "symbf": r"\boldsymbol{#1}",
    "infin": r"\infty",
    "qed": r"\quad\blacksquare",
    "centernot": r"\not",
    "require": "#[1]#",
    "class": "#[2]#{#2}",
    "nicefrac": r"{{}^{#1}\!/_{\!#2}}",
    "sfrac": r"{{}^{#1}\!/_{\!#2}}",
}
BUILT_IN = {"\\" + name: body for name, body in (STANDARD | BORROWED).items()}

# In em, at the 11 points of the templates.
SPACES = {
    **dict.fromkeys([r"\,", r"\thinspace"], 3 / 18),
    **dict.fromkeys([r"\:", r"\>", r"\medspace"], 4 / 18),
    **dict.fromkeys([r"\;", r"\thickspace"], 5 / 18),
    **dict.fromkeys([r"\!", r"\negthinspace"], -3 / 18),
    **dict.fromkeys(["\\ ", "~", r"\space", r"\nobreakspace"], 0.25),
    **dict.fromkeys([r"\enspace", r"\enskip"], 0.5),
    r"\negmedspace": -4 / 18,
    r"\negthickspace": -5 / 18,
    r"\quad": 1.0,
    r"\qquad": 2.0,
}
UNITS = {
    "em": 1.0,
    "ex": 0.45,
    "mu": 1 / 18,
    "pt": 1 / 11,
    "bp": 1.00375 / 11,
    "px": 1.00375 / 11,
    "pc": 12 / 11,
    "mm": 2.845 / 11,
    "cm": 28.45 / 11,
    "in": 72.27 / 11,
    **dict.fromkeys([r"\textwidth", r"\linewidth", r"\columnwidth"], 455.3 / 11),
}
ROW_ENDS = ("\\\\", r"\cr", r"\newline")
_TEXT_COMMANDS = """
    text textrm textnormal textup textmd textit textsl emph textbf texttt textsf textsc mbox hbox fbox llap rlap clap
    textsuperscript textsubscript underbar intertext shortintertext
"""
TEXT_COMMANDS = {"\\" + name for name in _TEXT_COMMANDS.split()}

_REFUSALS = {
    "definitions stand at the top of a section, or under [macros] in report.toml": """
        def gdef edef xdef let futurelet newcommand renewcommand providecommand DeclareMathOperator
        DeclarePairedDelimiter DeclareRobustCommand NewDocumentCommand newenvironment renewenvironment global""",
    "put the reference or link in the prose, outside the formula": "href url hyperref ref eqref cite footnote",
    "it would reach outside the formula": """
        input include InputIfFileExists IfFileExists includegraphics usepackage documentclass openin openout read
        readline write immediate special catcode csname scantokens makeatletter ExplSyntaxOn UseName directlua pdfobj
        pdffiledump pdfximage pdfliteral verbatiminput VerbatimInput endinput""",
}
REFUSED = {"\\" + name: advice for advice, names in _REFUSALS.items() for name in names.split()}

# LaTeX knows these, and the other engines do not.
LATEX_ONLY = {
    r"\intertext": "end the display, and write the text as prose",
    r"\shortintertext": "end the display, and write the text as prose",
    r"\multicolumn": "give each column a cell",
    r"\cline": r"use \hline",
    r"\hdotsfor": r"put \cdots in each cell",
    r"\hfill": r"use \quad or \hspace",
    r"\bordermatrix": "use an array",
    r"\Aboxed": r"use \boxed within one cell",
    r"\smashoperator": r"put \mathclap around the limits",
    r"\hfil": r"use \quad or \hspace",
    r"\makebox": r"use \mbox",
    r"\framebox": r"use \fbox",
    r"\shortvdotswithin": r"use \vdotswithin",
    r"\ArrowBetweenLines": r"put \Updownarrow on a line of its own",
    r"\eqno": r"use \tag",
    **dict.fromkeys([r"\raise", r"\lower"], r"use \raisebox{2pt}{...}"),
    **dict.fromkeys([r"\vspace", r"\smallskip", r"\medskip", r"\bigskip"], r"end the line with \\[6pt]"),
    r"\shoveleft": "use align",
    r"\shoveright": "use align",
}


def refuse(command: str, line: int = 0) -> None:
    """Raise if no engine may be given this command."""
    if command in REFUSED:
        raise MathsError(f"{command} does not work in a formula: {REFUSED[command]}", line)
