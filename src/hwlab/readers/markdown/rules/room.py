"""TeX's commands for room to answer in, which every dialect has: space, lines to write on, and frames."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from hwlab.model import tree
from hwlab.readers import marks
from hwlab.readers.attributes import Attributes, points
from hwlab.readers.jinja.spans import end_of_group
from hwlab.readers.markdown.rules.lines import has, push_element, push_stretch, rest_of_cell, text_of

_THIN = 0.4  # points
_LENGTH = r"\{([^{}]*(?:\{\d*\})?)\}"
_STRETCHES = re.compile(r"\\(fill|stretch\{\d+\})")
_VERTICAL = re.compile(rf"\\vfill\b(?:\{{\}})?|\\vspace\*?{_LENGTH}")
_HORIZONTAL = re.compile(rf"\\(?:hfill|(hrulefill|dotfill))\b(?:\{{\}})?|\\hspace\*?{_LENGTH}")
_RULE = re.compile(rf"\\rule(?:\[[^][]*\])?{_LENGTH}{_LENGTH}")
_RULE_IN_A_BOX = re.compile(r"\\makebox\[([^][]*)\](?:\[\w\])?\{\\(?:hrulefill|dotfill)\}")
_SPACING = re.compile(rf"\\hspace\*?{_LENGTH}|\\(q?quad|hfill)\b|\\h?phantom{_LENGTH}|\\[ ,;]|[~ ]")
_UNDERLINED = re.compile(rf"\\(?:underline|uline)\{{(?P<spacing>(?:{_SPACING.pattern})+)\}}")
_BOX = re.compile(r"\\(?:fbox|framebox(?:\[([^][]*)\])?(?:\[\w\])?)(?=\{)")
_PAGE_BREAK = re.compile(r"\\(?:newpage|pagebreak|clearpage)\b(?:\{\})?")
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


def _node_at(text: str, start: int) -> tuple[tree.Space | tree.Blank, int] | None:
    """With the position after it."""
    if found := _VERTICAL.match(text, start):
        return tree.Space(_length(found[1]) if found[1] else None), found.end()
    if found := _HORIZONTAL.match(text, start):
        return tree.Blank(_width(found[2]) if found[2] else None, _THIN if found[1] else 0), found.end()
    if found := _RULE.match(text, start):
        return tree.Blank(_width(found[1]), _length(found[2]) or 0), found.end()
    if found := _RULE_IN_A_BOX.match(text, start):
        return tree.Blank(_width(found[1]), _THIN), found.end()
    if found := _UNDERLINED.match(text, start):
        return _underlined(found["spacing"]), found.end()
    return None


def command(state: StateInline, silent: bool) -> bool:
    """One whose length is not understood stays text, and so is named as TeX outside maths."""
    if silent or state.src[state.pos] != "\\":
        return False
    text = state.src[: state.posMax].replace(marks.BRACE, "{")
    try:
        found: tuple[tree.Inline, int] | None = _node_at(text, state.pos)
        if (box := _BOX.match(text, state.pos)) and (end := end_of_group(text, box.end(), len(text))):
            if text[box.end() + 1 : end].strip():
                push_element(state, "fbox", Attributes(), box.end() + 1, end)
                state.pos = end + 1
                return True
            room, strut = tree.Blank(_width(box[1] or "0.5em") or tree.TEXT_WIDTH, 0), tree.Blank(0, tree.BODY_SIZE)
            found = tree.Styled([room, strut], "frame"), end + 1
    except ValueError:
        return False
    if has(state, "tex") and (page_break := _PAGE_BREAK.match(text, state.pos)):
        found = tree.PageBreak(), page_break.end()
    if found:
        state.push("node", "", 0).meta["node"], state.pos = found
    return found is not None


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
