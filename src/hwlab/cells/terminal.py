"""What a terminal of endless width and height would have left of a text.

An emulator such as pyte has a screen of fixed size, which cuts long lines, and takes two seconds for a megabyte of a
progress bar. Paper needs only the codes that move the cursor and that erase.
"""

import re

# Colours, titles, links and the like, and the control characters that print nothing.
_INVISIBLE = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@HIL-~]|"
    r"\x1b\][^\a\x1b]*(?:\a|\x1b\\)|\x1b[ -/]*[0-Z\\^-~]|[\0-\x07\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f]"
)
_MOVEMENT = re.compile(r"(\r|\x08+|\x1b\[[\d;]*[A-GJK]|\x1b)")
_FARTHEST = 999  # a program asks for more only to reach the screen's edge


class _Screen:
    def __init__(self) -> None:
        self.lines = [""]
        self.row = self.column = 0

    def write(self, text: str) -> None:
        first, *others = text.split("\n")
        self._overwrite(first)
        for line in others:
            self._go(self.row + 1, 0)
            self._overwrite(line)

    def _overwrite(self, text: str) -> None:
        line, end = self.lines[self.row], self.column + len(text)
        self.lines[self.row] = line[: self.column].ljust(self.column) + text + line[end:]
        self.column = end

    def _go(self, row: int, column: int) -> None:
        self.row, self.column = max(row, 0), max(column, 0)
        self.lines += [""] * (self.row + 1 - len(self.lines))

    def obey(self, code: str) -> None:
        if code == "\r":
            self.column = 0
        elif code[0] == "\b":
            self._go(self.row, self.column - len(code))
        elif code != "\x1b":
            number = code[2:-1].partition(";")[0][:9]
            self._command(code[-1], min(int(number or 0), _FARTHEST))

    def _command(self, letter: str, number: int) -> None:
        row, column, steps = self.row, self.column, number or 1
        places = {
            "A": (row - steps, column),
            "B": (row + steps, column),
            "C": (row, column + steps),
            "D": (row, column - steps),
            "E": (row + steps, 0),
            "F": (row - steps, 0),
            "G": (row, steps - 1),
        }
        if letter in places:
            self._go(*places[letter])
        elif letter == "K" or number == 0:
            line = self.lines[row]
            self.lines[row] = {0: line[:column], 1: " " * (column + 1) + line[column + 1 :]}.get(number, "")
            if letter == "J":
                del self.lines[row + 1 :]
        else:
            self.lines, self.row, self.column = [""], 0, 0


def as_on_a_terminal(text: str) -> str:
    r"""Without colours, and with only the last state of what was overwritten.

    >>> as_on_a_terminal("loss 0.9\b\b\b0.1\n12.3456\r\x1b[Kdone")
    'loss 0.1\ndone'
    """
    screen = _Screen()
    first, *rest = _MOVEMENT.split(_INVISIBLE.sub("", text))
    screen.write(first)
    for code, following in zip(rest[::2], rest[1::2], strict=True):
        screen.obey(code)
        screen.write(following)
    return "\n".join(line.rstrip() for line in screen.lines)
