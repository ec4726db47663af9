"""TeX's commands for room to answer in, which every dialect has: space, lines to write on, and frames."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from hwlab.model import tree
from hwlab.readers import marks
from hwlab.readers.attributes import points
from hwlab.readers.jinja.spans import end_of_group
from hwlab.readers.markdown.rules.lines import push_stretch, rest_of_cell, text_of

FILL = re.compile(r"\\(vfill|hfill|hrulefill|dotfill)\b(?:\{\})?")
_THIN = 0.4  # points
_LENGTH = r"\{([^{}]*(?:\{\d*\})?)\}"
_STRETCHES = re.compile(r"\\(fill|stretch\{\d+\})")
_SPACING = re.compile(rf"\\hspace\*?{_LENGTH}|\\(q?quad|hfill)\b|\\h?phantom{_LENGTH}|\\[ ,;]|[~ ]")
_PLACING = r"(?:\[\w\](?:\[(?P<height>[^][]*)\](?:\[\w\])?)?)?"
_FRAME = re.compile(r"(?:\\noindent\s*)?\\(?:fbox|framebox)(?=\{)")
_INSIDE_A_FRAME = re.compile(
    rf"[\s%]*\\(?:(?P<parbox>parbox)|begin\{{minipage\}}){_PLACING}\{{[^{{}}]*\}}"
    r"(?(parbox)\s*\{)(?P<body>.*)(?(parbox)\}|\\end\{minipage\})[\s%]*",
    re.DOTALL,
)


def _length(text: str) -> float | None:
    """None for one that stretches, and 0 for one that takes room away. Raise ValueError for any other text."""
    text = text.strip()
    if _STRETCHES.fullmatch(text):
        return None
    if re.fullmatch(r"-.*|[0.]+ ?[a-z]*", text):
        return 0
    if length := points(text):
        return length
    raise ValueError(text)


def _width(text: str) -> float | None:
    """None if it fills the line."""
    width = _length(text)
    return None if width is None or width >= tree.TEXT_WIDTH else width


def _underlined(spacing: str) -> tree.Blank:
    widths = []
    for found in _SPACING.finditer(spacing):
        named = {"quad": tree.BODY_SIZE, "qquad": 2 * tree.BODY_SIZE, "hfill": None}
        letters = len(found[3] or " ")
        widths.append(_width(found[1]) if found[1] else named.get(found[2], letters * tree.BODY_SIZE / 2))
    return tree.Blank(None if None in widths else sum(filter(None, widths)), _THIN)


def fill(state: StateInline, found: re.Match[str]) -> None:
    thickness = 0 if found[1] == "hfill" else _THIN
    state.push("node", "", 0).meta["node"] = tree.Space(None) if found[1] == "vfill" else tree.Blank(None, thickness)


def room_for(name: str, option: str, arguments: list[str]) -> tree.Inline | None:
    """None for any other command. Raise ValueError for a length that is not understood."""
    match name, *arguments:
        case "vspace", height:
            return tree.Space(_length(height))
        case "hspace", width:
            return tree.Blank(_width(width), 0)
        case "rule", width, thickness:
            return tree.Blank(_width(width), _length(thickness) or 0)
        case "makebox", r"\hrulefill" | r"\dotfill":
            return tree.Blank(_width(option), _THIN)
        case "underline" | "uline", spacing if spacing and not _SPACING.sub("", spacing):
            return _underlined(spacing)
        case "fbox" | "framebox", words if not words.strip():
            room, strut = tree.Blank(_width(option or "0.5em") or tree.TEXT_WIDTH, 0), tree.Blank(0, tree.BODY_SIZE)
            return tree.Styled([room, strut], "frame")
    return None


def frame(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    r"""`\fbox` around a `\parbox` or a minipage, which holds blocks."""
    opening = _FRAME.match(marks.restore(text_of(state, line)))
    if opening is None or state.is_code_block(line):
        return False
    text = rest_of_cell(state, line, end)
    closing = end_of_group(text, opening.end(), len(text))
    inside = closing and _INSIDE_A_FRAME.fullmatch(text.replace(marks.BRACE, "{"), opening.end() + 1, closing)
    if not closing or not inside:
        return False
    if not silent:
        meta = {"body": inside.span("body"), "end": closing + 1, "height": points(inside["height"] or "")}
        push_stretch(state, "frame", line, text, closing).meta = meta
    return True
