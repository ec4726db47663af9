"""The TeX in a field of a .bib file, as inline nodes. A command that is not understood is an error.

pylatexenc parses it and names the symbols. Its own converter is not used, since that drops unknown commands.
"""

import functools
import html
import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from pylatexenc import latexwalker, macrospec  # type: ignore[import-untyped]
from pylatexenc.latex2text import get_default_latex_context_db  # type: ignore[import-untyped]

from hwlab.errors import BuildError, Location
from hwlab.maths import DEFINITION, MathsError, read_formula
from hwlab.maths.parse.definitions import read_definition
from hwlab.maths.parse.macros import Stream, read_macro
from hwlab.maths.parse.tokens import join, tokenize
from hwlab.model.tree import Code, Emphasis, Inline, Link, Math, Strong, Text, find, plain

# In a list of names, characters for private use stand in for the separators that braces protect.
_PROTECT = str.maketrans(" \xa0,;=", "\ue000\ue001\ue002\ue003\ue004")
UNPROTECT = {stand_in: separator for separator, stand_in in _PROTECT.items()}

_SCHEME = r"(?:https?|ftp)://"
_ADDRESS = re.compile(rf"{_SCHEME}(?:[^\s{{}}\\$]|\\[_%&#])*[\w/]")
_DOLLAR = re.compile(r"(?<!\\)\$")

_LIGATURES = {"--": "–", "---": "—", "``": "“", "''": "”", "`": "‘", "'": "’", "!`": "¡", "?`": "¿", "~": "\xa0"}
_ACCENTS = {
    "`": "\u0300", "'": "\u0301", "^": "\u0302", "~": "\u0303", "=": "\u0304", "u": "\u0306", ".": "\u0307",
    '"': "\u0308", "h": "\u0309", "r": "\u030a", "H": "\u030b", "v": "\u030c", "d": "\u0323", "c": "\u0327",
    "k": "\u0328", "b": "\u0331", "textcommabelow": "\u0326",
}  # fmt: skip
# What pylatexenc lacks, or spells for a terminal.
_SYMBOLS = {
    "%": "%", "\\": " ", "-": "", "/": "", "@": "", "slash": "/", "hyphen": "-", "space": " ", "newblock": " ",
    "newline": " ", "par": " ", "thinspace": " ", "nobreakspace": "\xa0", "textless": "<", "textgreater": ">",
    "textbar": "|", "textunderscore": "_", "textbraceleft": "{", "textbraceright": "}", "lbrace": "{", "rbrace": "}",
    "textquotesingle": "’", "textquotedbl": '"', "textasciitilde": "~", "textasciicircum": "^", "textminus": "−",
    "S": "§", "P": "¶", "copyright": "©", "pounds": "£", "euro": "€", "glqq": "„", "grqq": "“", "SS": "SS",
    "TeX": "TeX", "LaTeX": "LaTeX", "LaTeXe": "LaTeX2e", "BibTeX": "BibTeX",
}  # fmt: skip
# Commands that print nothing. The braces after them are an ordinary group, so their words are kept.
_SILENT = {
    "relax", "protect", "xspace", "unskip", "ignorespaces", "allowbreak", "linebreak", "nobreak", "mbox", "hbox",
    "text", "textrm", "textsf", "textsc", "textup", "textmd", "textnormal", "rm", "sf", "sc", "tt", "normalfont",
    "rmfamily", "sffamily", "ttfamily", "scshape", "upshape", "small", "footnotesize", "NoCaseChange", "nolinkurl",
}  # fmt: skip
_INVISIBLE = {"noopsort", "vphantom", "hphantom", "phantom", "foreignlanguage"}  # their first argument is not printed
_ITALIC = {"emph", "textit", "textsl", "mkbibemph", "mkbibitalic"}
_BOLD = {"textbf", "mkbibbold"}
_ITALIC_SWITCHES = {"em", "it", "itshape", "sl", "slshape"}  # these last to the end of their group
_BOLD_SWITCHES = {"bf", "bfseries"}
_SCRIPTS = {"textsuperscript": "^", "textsubscript": "_"}
_QUOTING = {"enquote", "mkbibquote"}
_ADDRESSES = {"url", "path", "bareaddress"}
_WITH_ARGUMENT = {*_ACCENTS, *_INVISIBLE, *_ITALIC, *_BOLD, *_SCRIPTS, *_QUOTING, *_ADDRESSES, "texttt", "ensuremath"}

_TAGS = {
    "i": "emph", "em": "emph", "italic": "emph", "b": "textbf", "strong": "textbf", "sub": "textsubscript",
    "inf": "textsubscript", "sup": "textsuperscript", "tt": "texttt", "scp": "textsc", "sc": "textsc", "span": "text",
}  # fmt: skip
_ELEMENT = re.compile(rf"<({'|'.join(_TAGS)})(?: [^<>]*)?>(.*?)</\1>", re.IGNORECASE)


def read_macros(preamble: str) -> dict[str, str]:
    """What is not understood is passed over, and named if a cited entry uses it."""
    macros = {}
    for found in DEFINITION.finditer(preamble):
        with suppress(MathsError):
            command, body = read_definition(Stream(tokenize(preamble[found.start() :]), {}))
            if command[1:] not in {"url", "href", *_SYMBOLS}:  # stand-ins for what is built in here
                macros[command[1:]] = body
    return macros


def as_preamble(name: str, body: str) -> str:
    macro = read_macro(body)
    default = "" if macro.default is None else f"[{macro.default}]"
    return f"@preamble{{{{\\newcommand{{\\{name}}}[{macro.count}]{default}{{{macro.body}}}}}}}"


def read_tex(tex: str, where: Location, macros: Mapping[str, str], *, protect: bool = False) -> list[Inline]:
    """`protect` is for names: separators within braces become stand-ins, which `UNPROTECT` changes back."""
    try:
        source = _well_formed(_expanded(_html_as_tex(" ".join(tex.split())), macros))
        parsed, _, _ = _walker(source).get_latex_nodes()
    except MathsError as error:
        raise BuildError(str(error), where) from None
    except latexwalker.LatexWalkerError as error:
        hint = "look for a { or $ that is never closed, or a command without its argument"
        raise BuildError(f"the TeX {tex[:60]!r} is not well formed", where, hint) from error
    return _trimmed(_Reader(where, protect).nodes(parsed))


def verbatim(tex: str) -> str:
    """An address, less the escapes and braces that exporters put in it."""
    tex = re.sub(r"\\(?:url|bareaddress)\b", "", tex).replace(r"$\sim$", "~")
    tex = tex.replace(r"$\backslash$n", " ")  # Mendeley's line break
    for name in ("textunderscore", "textasciitilde", "textless", "textgreater"):
        tex = re.sub(rf"\\{name}\s*", _SYMBOLS[name], tex)
    return unicodedata.normalize("NFC", " ".join(re.sub(r"[\\{}]", "", tex).split()))


def link(url: str, where: Location, words: list[Inline] | None = None) -> Inline:
    """An address of any other scheme than the web's is printed, but cannot be followed."""
    if re.match(_SCHEME, url, re.IGNORECASE):
        return Link(words or [Text(url, where=where)], url.replace(" ", "%20"), where=where)
    return Text(f"{plain(words)} ({url})" if words else url, where=where)


def _html_as_tex(tex: str) -> str:
    """Publishers' metadata has tags and entities, which exporters pass on, escaped or not."""
    tex = re.sub(r"\{\\textless\}|\\textless(?:\{\}| |(?![A-Za-z]))", "<", tex)
    tex = re.sub(r"\{\\textgreater\}|\\textgreater(?:\{\}| |(?![A-Za-z]))", ">", tex)
    tex = re.sub(r"(?:\{\\&\}|\\?&)(\\?#\w+|[A-Za-z]+);", _entity, tex)
    while _ELEMENT.search(tex):
        tex = _ELEMENT.sub(lambda element: f"\\{_TAGS[element[1].lower()]}{{{element[2]}}}", tex)
    return tex


def _entity(found: re.Match[str]) -> str:
    name = found[1].removeprefix("\\")
    character = html.unescape(f"&{name};")
    return character if len(character) == 1 else found[0]


@functools.cache
def _symbols() -> dict[str, str]:
    specs = get_default_latex_context_db().iter_macro_specs(["advanced-symbols", "latex-base"])
    texts = {spec.macroname: spec.simplify_repl for spec in specs if isinstance(spec.simplify_repl, str)}
    return {name: text for name, text in texts.items() if "%" not in text} | _SYMBOLS  # % marks an argument


def _walker(tex: str) -> Any:
    context = macrospec.LatexContextDb()
    commands = [macrospec.MacroSpec(name, "{") for name in _WITH_ARGUMENT]
    context.add_context_category("bibliography", [*commands, macrospec.MacroSpec("href", "{{")])
    return latexwalker.LatexWalker(tex, context, tolerant_parsing=False)


def _well_formed(tex: str) -> str:
    """People type an address, a per cent sign and a lone dollar as they stand."""
    dollars = [found.start() for found in _DOLLAR.finditer(tex)]
    if len(dollars) % 2:
        tex = f"{tex[: dollars[-1]]}\\{tex[dollars[-1] :]}"
    tex = _ADDRESS.sub(r"\\bareaddress{\g<0>}", tex)
    return re.sub(r"(?<!\\)%", r"\\%", tex)


def _expanded(tex: str, macros: Mapping[str, str]) -> str:
    """With the macros of the @preambles replaced, in maths too."""
    stream = Stream(tokenize(tex), macros, ours={})
    return join(list(iter(lambda: stream.take(spaces=True), "")))


def _source(node: Any) -> str:
    """An argument as it was typed, without its braces."""
    tex: str = node.latex_verbatim()
    return tex[1:-1] if isinstance(node, latexwalker.LatexGroupNode) else tex


def _trimmed(nodes: list[Inline]) -> list[Inline]:
    if nodes and isinstance(nodes[0], Text):
        nodes[0].text = nodes[0].text.lstrip()
    if nodes and isinstance(nodes[-1], Text):
        nodes[-1].text = nodes[-1].text.rstrip()
    return [node for node in nodes if not isinstance(node, Text) or node.text]


class _Reader:
    def __init__(self, where: Location, protect: bool) -> None:
        self.where = where
        self.protect = protect

    def nodes(self, parsed: Sequence[Any]) -> list[Inline]:
        """Neighbouring texts are merged."""
        nodes: list[Inline] = []
        for index, part in enumerate(parsed):
            name = getattr(part, "macroname", "")
            if name in _ITALIC_SWITCHES | _BOLD_SWITCHES:
                kind = Strong if name in _BOLD_SWITCHES else Emphasis
                nodes.append(kind(self.nodes(parsed[index + 1 :]), where=self.where))
                break
            for node in self.converted(part):
                if nodes and isinstance(nodes[-1], Text) and isinstance(node, Text):
                    nodes[-1].text += node.text
                else:
                    nodes.append(node)
        for node in nodes:
            if isinstance(node, Text):
                node.text = unicodedata.normalize("NFC", re.sub(" +", " ", node.text))
        return nodes

    def converted(self, part: Any) -> list[Inline]:
        if isinstance(part, latexwalker.LatexCharsNode):
            return self.text(re.sub("---?|``?|''?|[!?]`|~", lambda found: _LIGATURES[found[0]], part.chars))
        if isinstance(part, latexwalker.LatexGroupNode):
            nodes = self.nodes(part.nodelist)
            return self.text(plain(nodes).translate(_PROTECT)) if self.protect else nodes
        if isinstance(part, latexwalker.LatexMathNode):
            opening, closing = part.delimiters
            return self.maths(part.latex_verbatim().removeprefix(opening).removesuffix(closing))
        if isinstance(part, latexwalker.LatexMacroNode):
            return self.command(part.macroname, part.nodeargd.argnlist if part.nodeargd else [])
        return self.command("begin", [])

    def inside(self, argument: Any) -> list[Inline]:
        return self.nodes(argument.nodelist if isinstance(argument, latexwalker.LatexGroupNode) else [argument])

    def command(self, name: str, arguments: list[Any]) -> list[Inline]:
        if name in _WITH_ARGUMENT and not arguments:
            raise BuildError(f"the TeX command \\{name} lacks its argument, as in \\{name}{{...}}", self.where)
        if name in _ACCENTS:
            letters = plain(self.inside(arguments[0]))
            if not letters:  # \~{} is the sign itself
                return self.text("" if name.isalpha() else name)
            base = letters[0].replace("ı", "i").replace("ȷ", "j")
            return self.text(base + _ACCENTS[name] + letters[1:])
        if name in _SILENT | _INVISIBLE:
            return []
        if name in _ITALIC:
            return [Emphasis(self.inside(arguments[0]), where=self.where)]
        if name in _BOLD:
            return [Strong(self.inside(arguments[0]), where=self.where)]
        if name == "texttt":
            return [Code(plain(self.inside(arguments[0])), where=self.where)]
        if name in _QUOTING:
            return [*self.text("“"), *self.inside(arguments[0]), *self.text("”")]
        if name in _ADDRESSES or name == "href":
            url = verbatim(_source(arguments[0]))
            words = _trimmed(self.inside(arguments[1])) if name == "href" else None
            return [link(url, self.where, self.text(plain(words)) if words and find(Link, words) else words)]
        if name == "ensuremath":
            return self.maths(_source(arguments[0]))
        if name in _SCRIPTS:
            script = re.sub(r"[%&#$_{}]", r"\\\g<0>", plain(self.inside(arguments[0])))
            return self.maths(f"{{}}{_SCRIPTS[name]}{{\\text{{{script}}}}}")
        if name in _symbols():
            return self.text(_symbols()[name])
        advice = "type the text that it stands for, or define it with \\newcommand in a @preamble"
        raise BuildError(f"the TeX command \\{name} is not understood in a bibliography; {advice}", self.where)

    def text(self, text: str) -> list[Inline]:
        return [Text(text, where=self.where)]

    def maths(self, tex: str) -> list[Inline]:
        if not tex.strip():
            return []
        if self.protect:
            raise BuildError(f"a name cannot hold maths; type the letters that ${tex}$ stands for", self.where)
        try:
            return [Math(read_formula([tex], display=False), where=self.where)]
        except MathsError as error:
            raise BuildError(f"in ${tex}$: {error}", self.where) from None
