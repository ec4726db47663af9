"""The CSS beside a table, as a pandas Styler writes it: rules that select by tag, id and class."""

import re
from collections import defaultdict
from dataclasses import dataclass

import tinycss2
from tinycss2.color3 import RGBA, parse_color

from hwlab.readers.html.parser import Element

_SIMPLE_SELECTOR = re.compile(r"[\w#.\s>-]+")
_WHITE = "FFFFFF"


@dataclass(frozen=True)
class _Rule:
    steps: list[list[str]]  # from the outside in, each as in ["td", ".data"]
    declarations: dict[str, str]
    rank: tuple[int, int, int, int]  # its counts of ids, classes and steps, and its position


def _names(element: Element) -> set[str]:
    return {element.name, f"#{element.attributes.label}", *(f".{word}" for word in element.attributes.classes)}


def _selects(steps: list[list[str]], element: Element) -> bool:
    if not _names(element).issuperset(steps[-1]):
        return False
    waiting, above = steps[:-1], element.parent
    while waiting and above:
        waiting = waiting[:-1] if _names(above).issuperset(waiting[-1]) else waiting
        above = above.parent
    return not waiting


class Stylesheet:
    """Of all the HTML that an element stands in."""

    def __init__(self, element: Element) -> None:
        while element.parent:
            element = element.parent
        css = "\n".join(inner.text for inner in element.walk() if inner.name == "style")
        self._rules: dict[str, list[_Rule]] = defaultdict(list)  # by a name that the selected element must have
        for position, rule in enumerate(tinycss2.parse_stylesheet(css, skip_comments=True, skip_whitespace=True)):
            if rule.type == "qualified-rule":
                parts = (part for part in tinycss2.parse_blocks_contents(rule.content) if part.type == "declaration")
                declarations = {part.lower_name: tinycss2.serialize(part.value).strip() for part in parts}
                for selector in tinycss2.serialize(rule.prelude).split(","):
                    self._add(selector, declarations, position)

    def _add(self, selector: str, declarations: dict[str, str], position: int) -> None:
        steps = [re.findall(r"[#.]?[\w-]+", step) for step in selector.replace(">", " ").split()]
        if _SIMPLE_SELECTOR.fullmatch(selector) and steps and all(steps):
            rank = selector.count("#"), selector.count("."), len(steps), position
            self._rules[steps[-1][-1]].append(_Rule(steps, declarations, rank))

    def style_of(self, element: Element) -> dict[str, str]:
        """With its own `style`, which counts most."""
        rules = (rule for name in _names(element) for rule in self._rules.get(name, ()))
        style: dict[str, str] = {}
        for rule in sorted((rule for rule in rules if _selects(rule.steps, element)), key=lambda rule: rule.rank):
            style |= rule.declarations
        return style | element.attributes.style


def on_paper(colour: str) -> str:
    """As RRGGBB, over white. It is empty for what is no colour.

    >>> on_paper("yellow"), on_paper("rgba(0, 0, 0, 0.5)"), on_paper("linear-gradient(red, blue)")
    ('FFFF00', '808080', '')
    """
    parsed = parse_color(colour)
    if not isinstance(parsed, RGBA):
        return ""
    *channels, alpha = (min(max(part, 0), 1) for part in parsed)
    return "".join(f"{round(255 * (1 - alpha + alpha * channel)):02X}" for channel in channels)


def fill_of(style: dict[str, str]) -> str:
    fill = on_paper(style.get("background-color") or style.get("background") or "")
    return "" if fill == _WHITE else fill
