"""Characters that carry things through Jinja and Markdown without being taken for markup."""

import re

BRACE = "\ue004"  # a `{` that opens no tag
BAR = "\ue007"  # a `|` that ends no cell of a table
STAND_IN = "…"  # for a value, before the steps have run
# Around the words of a false claim. They are punctuation, so that emphasis beside them still opens and closes.
FALSE_FROM, FALSE_TO = "\u2e20", "\u2e21"

INSERT = re.compile("\ue000(\\d+)\ue001")  # stands for an inline node that waits aside
OPEN = re.compile("\ue005(\\d+)\ue001")  # around the body of a block that waits aside
EDGE = re.compile("([\ue005\ue006])(\\d+)\ue001")  # either end of such a body
LINE = re.compile("\ue002(\\d+)\ue003")  # the source line of what follows
# What prose may not hold: the marks themselves, also as entities, and a NUL, which Markdown would quietly replace.
FORBIDDEN = re.compile("[\0\ue000-\ue008\u2e20\u2e21]|&#(?:[xX]0*[eE]00[0-7]|0*573(?:4[4-9]|5[01]));")

_LINES_IN_A_ROW = re.compile(f"(?:{LINE.pattern})+")


def insert(index: int) -> str:
    return f"\ue000{index}\ue001"


def opening(index: int) -> str:
    return f"\ue005{index}\ue001"


def closing(index: int) -> str:
    return f"\ue006{index}\ue001"


def restore(text: str) -> str:
    """With the author's own braces and bars, and without the marks of claims."""
    return text.replace(BRACE, "{").replace(BAR, "|").replace(FALSE_FROM, "").replace(FALSE_TO, "")


def number_lines(text: str, first: int) -> str:
    """Mark each line of a piece of source with its number."""
    return "\n".join(f"\ue002{number}\ue003{line}" for number, line in enumerate(text.split("\n"), first))


def numbered_lines(text: str) -> list[tuple[str, int]]:
    """Each line without its marks, and the source line that it came from."""
    lines = []
    number = 1
    for line in text.split("\n"):
        # Of marks in a row, all but the last end an earlier line whose break a tag has taken.
        if found := _LINES_IN_A_ROW.search(line):
            number = int(found[1])
        lines.append((LINE.sub("", line), number))
    return lines
