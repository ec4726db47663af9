"""Private-use characters that carry things through Jinja and Markdown without being taken for markup."""

import re

BRACE = "\ue004"  # a `{` that opens no tag
INSERT = re.compile("\ue000(\\d+)\ue001")  # stands for an entry of a list kept aside
LINE = re.compile("\ue002(\\d+)\ue003")  # the source line of what follows
ANY = re.compile("[\0\ue000-\ue004]")  # Markdown would replace a NUL without a word


def insert(index: int) -> str:
    return f"\ue000{index}\ue001"


def lines(text: str, first: int) -> str:
    """Mark each line of a piece of source with its number."""
    return "\n".join(f"\ue002{number}\ue003{line}" for number, line in enumerate(text.split("\n"), first))


def strip_lines(text: str, first: int) -> tuple[str, list[int]]:
    """The text without line marks, and the source line of each of its lines."""
    numbers = []
    for line in text.split("\n"):
        # Of marks in a row, all but the last end an earlier line whose break a tag has taken.
        first = int(found[1]) if (found := re.search(f"(?:{LINE.pattern})+", line)) else first
        numbers.append(first)
    return LINE.sub("", text), numbers
