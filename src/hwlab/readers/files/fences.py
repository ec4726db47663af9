"""Fenced code, found line by line before Markdown is parsed."""

import re

FENCE = re.compile(r"(?P<margin>[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)?)(?P<sign>`{3,}(?!.*`)|~{3,})[ \t]*(?P<info>.*)")


def fence_end(lines: list[str], at: int, sign: str) -> int:
    """The position of the line that closes the fence at `at`, or the count of lines."""
    closing = re.compile(rf"[ \t>]*{sign}{sign[0]}*[ \t]*")
    return next((end for end in range(at + 1, len(lines)) if closing.fullmatch(lines[end])), len(lines))
