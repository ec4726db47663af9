"""The TeX in a field of a .bib file, as inline nodes. A command that is not understood is an error.

pylatexenc names the symbols. Its own converter is not used: that drops unknown commands, and all that follows a bare %.
"""

import functools
import html
import re
import unicodedata
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

from pylatexenc.latex2text import get_default_latex_context_db  # type: ignore[import-untyped]

from hwlab.bibliography.syntax import group_end
from hwlab.errors import BuildError, Location
from hwlab.maths import MathsError, read_formula
from hwlab.model.tree import Code, Emphasis, Inline, Link, Math, Strong, Text, find, plain

# In a list of names, characters for private use stand in for the separators that braces protect.
_PROTECT = str.maketrans(" \xa0,;=", "\ue000\ue001\ue002\ue003\ue004")
UNPROTECT = {stand_in: separator for separator, stand_in in _PROTECT.items()}

_SCHEME = r"(?:https?|ftp)://"
_TOKEN = re.compile(rf"\\[A-Za-z]+ ?|\\.|{_SCHEME}(?:[^\s{{}}\\$]|\\[_%&#])*[\w/]|---?|``|''|[!?]`|#\d|.", re.DOTALL)
_DEFINITION = re.compile(
    r"\\(?:(?:new|renew|provide)command\*?|def)\s*\{?\\(?P<name>[A-Za-z]+)\}?\s*"
    r"(?:\[(?P<count>\d)\]|(?P<parameters>(?:#\d)*))\s*(?=\{)"
)
_MOST_EXPANSIONS = 1000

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

_TAGS = {
    "i": "emph", "em": "emph", "italic": "emph", "b": "textbf", "strong": "textbf", "sub": "textsubscript",
    "inf": "textsubscript", "sup": "textsuperscript", "tt": "texttt", "scp": "textsc", "sc": "textsc", "span": "text",
}  # fmt: skip
_ELEMENT = re.compile(rf"<({'|'.join(_TAGS)})(?: [^<>]*)?>(.*?)</\1>", re.IGNORECASE)


@dataclass(frozen=True)
class Macro:
    arguments: int
    body: str


def read_macros(preamble: str) -> dict[str, Macro]:
    macros = {}
    for found in _DEFINITION.finditer(preamble):
        end = group_end(preamble, found.end())
        if end and found["name"] not in {"url", "href", *_SYMBOLS}:  # stand-ins for what is built in here
            count = int(found["count"]) if found["count"] else found["parameters"].count("#")
            macros[found["name"]] = Macro(count, " ".join(preamble[found.end() + 1 : end - 1].split()))
    return macros


def read_tex(tex: str, where: Location, macros: Mapping[str, Macro], *, protect: bool = False) -> list[Inline]:
    """`protect` is for names: separators within braces become stand-ins, which `UNPROTECT` changes back."""
    reader = _Reader(where, protect)
    tokens = reader.expand(_TOKEN.findall(_html_as_tex(" ".join(tex.split()))), macros)
    return _trimmed(reader.read(tokens))


def verbatim(tex: str) -> str:
    """An address, less the escapes and braces that exporters put in it."""
    tex = re.sub(r"\\url\b", "", tex).replace(r"$\sim$", "~")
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


def _command(token: str) -> str:
    """The name of the command that a token is, or ""."""
    if len(token) < 2 or token[0] != "\\":
        return ""
    return token[1:].rstrip() or " "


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

    def expand(self, source: list[str], macros: Mapping[str, Macro]) -> deque[str]:
        """The tokens with the macros of the @preambles replaced."""
        tokens = deque(source)
        expanded: deque[str] = deque()
        expansions = 0
        while tokens:
            token = tokens.popleft()
            name = _command(token)
            if name not in macros:
                expanded.append(token)
                continue
            expansions += 1
            if expansions > _MOST_EXPANSIONS:
                raise BuildError(f"\\{name} is defined by itself; correct the @preamble", self.where)
            arguments = {f"#{index + 1}": self.argument(name, tokens) for index in range(macros[name].arguments)}
            body = [piece for part in _TOKEN.findall(macros[name].body) for piece in arguments.get(part, [part])]
            tokens.extendleft(reversed(body))
        return expanded

    def read(self, tokens: deque[str]) -> list[Inline]:
        """Use up the tokens. Neighbouring texts are merged."""
        nodes: list[Inline] = []
        while tokens:
            for node in self.next_nodes(tokens):
                if nodes and isinstance(nodes[-1], Text) and isinstance(node, Text):
                    nodes[-1].text += node.text
                else:
                    nodes.append(node)
        for node in nodes:
            if isinstance(node, Text):
                node.text = unicodedata.normalize("NFC", re.sub(" +", " ", node.text))
        return nodes

    def next_nodes(self, tokens: deque[str]) -> list[Inline]:
        token = tokens.popleft()
        if token == "{":
            nodes = self.read(self.group(tokens))
            if self.protect:
                return self.text(plain(nodes).translate(_PROTECT))
            return nodes
        if token == "$" and "$" in tokens:
            return self.maths(self.until("$", tokens))
        if token == "\\(" and "\\)" in tokens:
            return self.maths(self.until("\\)", tokens))
        if name := _command(token):
            return self.command(name, tokens)
        if "://" in token:
            return [link(verbatim(token), self.where)]
        return self.text(_LIGATURES.get(token, token))

    def command(self, name: str, tokens: deque[str]) -> list[Inline]:
        if name in _ACCENTS:
            letters = plain(self.read(self.argument(name, tokens)))
            if not letters:  # \~{} is the sign itself
                return self.text("" if name.isalpha() else name)
            base = letters[0].replace("ı", "i").replace("ȷ", "j")
            return self.text(base + _ACCENTS[name] + letters[1:])
        if name in _SILENT:
            return []
        if name in _INVISIBLE:
            self.argument(name, tokens)
            return []
        if name in _ITALIC_SWITCHES:
            return [Emphasis(self.read(tokens), where=self.where)]
        if name in _BOLD_SWITCHES:
            return [Strong(self.read(tokens), where=self.where)]
        if name in _ITALIC:
            return [Emphasis(self.read(self.argument(name, tokens)), where=self.where)]
        if name in _BOLD:
            return [Strong(self.read(self.argument(name, tokens)), where=self.where)]
        if name == "texttt":
            return [Code(plain(self.read(self.argument(name, tokens))), where=self.where)]
        if name in ("enquote", "mkbibquote"):
            return [*self.text("“"), *self.read(self.argument(name, tokens)), *self.text("”")]
        if name in ("url", "path", "href"):
            url = verbatim("".join(self.argument(name, tokens)))
            words = _trimmed(self.read(self.argument(name, tokens))) if name == "href" else None
            return [link(url, self.where, self.text(plain(words)) if words and find(Link, words) else words)]
        if name == "ensuremath":
            return self.maths("".join(self.argument(name, tokens)))
        if name in _SCRIPTS:
            script = re.sub(r"[%&#$_{}]", r"\\\g<0>", plain(self.read(self.argument(name, tokens))))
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

    def until(self, closing: str, tokens: deque[str]) -> str:
        tex = ""
        while tokens[0] != closing:
            tex += tokens.popleft()
        tokens.popleft()
        return tex

    def argument(self, name: str, tokens: deque[str]) -> deque[str]:
        while tokens and tokens[0] == " ":
            tokens.popleft()
        if not tokens:
            raise BuildError(f"the TeX command \\{name} lacks its argument, as in \\{name}{{...}}", self.where)
        token = tokens.popleft()
        return self.group(tokens) if token == "{" else deque([token])

    def group(self, tokens: deque[str]) -> deque[str]:
        """Take the tokens up to the brace that closes the group just opened."""
        inside: deque[str] = deque()
        depth = 0
        while tokens:
            token = tokens.popleft()
            if token == "}" and depth == 0:
                return inside
            if token == "{":
                depth += 1
            elif token == "}":
                depth -= 1
            inside.append(token)
        raise BuildError("a { in this field is never closed", self.where)
