"""What running a notebook leaves: plain data, which needs none of the cells' libraries to be shown."""

from dataclasses import dataclass, field
from typing import Literal

UNDRAWN = "cannot be drawn"  # in the note on a chart whose exporter failed, which the next build tries again


@dataclass(frozen=True)
class Printed:
    text: str
    source: Literal["stdout", "stderr", "value", "error", "skipped"]


@dataclass(frozen=True)
class Drawn:
    data: bytes
    suffix: str
    width: float | None = None  # points, if the data do not say


@dataclass(frozen=True)
class Marked:
    """Text in a markup language."""

    text: str
    language: Literal["markdown", "html", "latex"]


@dataclass(frozen=True)
class Unprintable:
    """Something that only a browser could show."""

    kind: str


@dataclass(frozen=True)
class Chart:
    """What Altair or plotly would hand to a browser. It is drawn when the page is made."""

    language: str  # "vegalite", "vega" or "plotly"
    description: str  # JSON


Output = Printed | Drawn | Marked | Chart | Unprintable


@dataclass(frozen=True)
class Kept:
    """A variable from the end of one cell until it changes. Without a `pickle`, `problem` says why there is none."""

    cell: int  # among those that ran, from 0
    pickle: bytes | None
    problem: str = ""


@dataclass
class Transcript:
    outputs: list[list[Output]] = field(default_factory=list)  # for each piece of the program
    variables: dict[str, list[Kept]] = field(default_factory=dict)
    served: dict[str, Kept] = field(default_factory=dict)  # what the tags of the prose asked for, by a key of the use
    withheld: list[int] = field(default_factory=list)  # the pieces whose outputs are hidden, and hold a secret
    whole: bool = True  # if not, it has only some `outputs` and `served`
    failure: tuple[int, str] | None = None  # the piece that stopped the run, and the error
