"""TeX to a `Formula`, through latex2mathml and ziamath's layout tree."""

import re
import unicodedata
import xml.etree.ElementTree as ET
from functools import cache
from typing import Any

import ziamath
from latex2mathml.converter import convert
from ziamath import drawable
from ziamath.tex import tex2mml
from ziamath.zmath import denamespace

from hwlab.document import marks
from hwlab.document.spacing import respace
from hwlab.document.tree import Formula

_SIZE = 1000
_TEXTS = 0xF0000  # private-use characters that stand for plain text while the TeX is parsed
_ENVIRONMENTS = {
    "aligned",
    "array",
    "cases",
    "gathered",
    "split",
    *(f"{kind}matrix" for kind in ("", "small", *"pbBvV")),
}
_STRUCTURE = {r"\begin", r"\end", r"\left", r"\right", r"\middle", r"\limits", r"\nolimits", r"\hline"}
# These would define things, reach outside the formula or number it, and the two engines would then differ.
_REFUSED = re.compile(
    r"\\(def|let|(re)?new(command|environment)|DeclareMathOperator|href|url|tag|(eq)?ref|includegraphics)"
)


@cache
def _is_known(command: str) -> bool:
    """latex2mathml passes what it does not know through as text."""
    try:
        return command in _STRUCTURE or command not in convert(f"{command}{{1}}{{1}}{{1}}")
    except Exception:  # it knows the command, and wants other arguments
        return True


def check_commands(tex: str) -> None:
    for command in re.findall(r"\\[a-zA-Z]+|\\.", tex):
        if _REFUSED.fullmatch(command):
            raise ValueError(f"{command} does not work in maths here: use [macros] in report.toml, \\label and ref()")
        if command[1:].isalpha() and not _is_known(command):
            raise ValueError(f"unknown TeX command {command}")
    opened = []
    for side, name in re.findall(r"\\(begin|end)\s*\{([^{}]*)\}", tex):
        if name not in _ENVIRONMENTS:
            raise ValueError(f"unknown TeX environment {name!r}")
        if side == "begin":
            opened.append(name)
        elif not opened or opened.pop() != name:
            raise ValueError(f"\\end{{{name}}} has no \\begin")
    if opened:
        raise ValueError(f"\\begin{{{opened[-1]}}} has no \\end")


def typeset(tex: str, texts: list[str], display: bool) -> Formula:
    check_commands(tex)
    if "&" in tex.replace(r"\&", "") and r"\begin" not in tex:
        raise ValueError("& aligns columns, inside an environment; for the sign, write \\&")
    source = marks.INSERT.sub(lambda found: chr(_TEXTS + int(found[1])), " ".join(tex.split()))
    source = source.replace("{gathered}", "{matrix}").replace("{split}", "{aligned}")
    try:
        tree = ET.fromstring(re.sub(r"&(?!#?\w+;)", "&amp;", tex2mml(source or "{}", inline=not display)))
        leftover = [found[0] for element in tree.iter() if (found := re.search(r"\\[a-zA-Z]+", element.text or ""))]
        for element in tree.iter():
            element.text = element.text and element.text.translate(dict(enumerate(texts, _TEXTS)))
        respace(denamespace(tree))
        root = ziamath.Math(tree, size=_SIZE).node
    except Exception as error:  # the two libraries raise dozens of kinds, most without a message
        raise ValueError(f"the TeX cannot be typeset ({type(error).__name__})") from None
    if leftover:
        raise ValueError(f"the TeX command {leftover[0]} does not work in this place")
    box = root.bbox
    formula = Formula(
        round(max(box.xmax, root.xadvance(), 1)), round(max(box.ymax, 0)), round(max(-box.ymin, 0)), [], [], {}
    )
    _collect(root, 0, 0, formula)
    return formula


def _collect(node: Any, x: float, y: float, formula: Formula) -> None:
    if getattr(node, "phantom", False):
        return
    colour = "" if node.style.mathcolor in (None, "black") else _colour(node.style.mathcolor)
    rules = []
    if isinstance(node, drawable.Glyph):
        if node.glyph.index == 0:
            raise ValueError(f"the maths font has no character {node.char!r} (U+{ord(node.char[0]):04X})")
        path = _outline(node.glyph)
        name = (
            f"g{node.glyph.index}" if node.glyph.operators or not path else f"a{abs(sum(map(ord, path)))}x{len(path)}"
        )
        formula.shapes[name] = (unicodedata.normalize("NFKC", node.char), round(node.glyph.advance()), path)
        formula.glyphs.append((name, round(x), round(y), round(node.size / _SIZE, 3), colour))
    elif isinstance(node, drawable.HLine):
        rules = [(x, y, node.length, node.lw)]
    elif isinstance(node, drawable.VLine):
        rules = [(x - node.lw / 2, y, node.lw, node.height)]
    elif isinstance(node, drawable.Box):
        top, width, height, line = y - node.height, node.width, node.height, node.lw
        rules = [
            (x, top, width, line),
            (x, y - line, width, line),
            (x, top, line, height),
            (x + width - line, top, line, height),
        ]
    elif isinstance(node, drawable.Diagonal | drawable.Ellipse):
        raise ValueError("struck-out and circled maths is not supported")
    else:
        for (right, down), child in zip(node.nodexy, node.nodes, strict=True):
            _collect(child, x + right, y + down, formula)
    formula.rules += [(round(a), round(b), round(c), round(d), colour) for a, b, c, d in rules if min(c, d) >= 1]


def _colour(name: str) -> str:
    from PIL import ImageColor

    return "#{:02x}{:02x}{:02x}".format(*ImageColor.getrgb(name))


def _outline(glyph: Any) -> str:
    """In font units, y up. ziafont draws at 12 points, y down."""
    drawn = glyph.svgpath(scale_factor=_SIZE / 12)
    tokens = " ".join(part.get("d", "") for part in drawn.iter()).split() if drawn is not None else []
    result, sign = [], 1
    for token in tokens:
        if token.isalpha():
            result.append(token)
        else:
            result.append(str(round(sign * float(token))))
            sign = -sign
    return " ".join(result)
