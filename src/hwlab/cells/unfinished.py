"""What a run has left so far. It grows as cells end, so that it outlives a crash, and the preview can show it."""

import pickle
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from hwlab.cells.outputs import Kept, Output, Transcript
from hwlab.steps.script import SO_FAR


@dataclass
class News:
    outputs: dict[int, list[Output]] = field(default_factory=dict)  # of the pieces that ended, or were updated
    served: dict[str, Kept] = field(default_factory=dict)
    failure: tuple[int, str] | None = None


def tell(news: News, folder: Path) -> None:
    with (folder / SO_FAR).open("ab") as file:
        pickle.dump(news, file)


def so_far(folder: Path) -> Transcript:
    outputs: dict[int, list[Output]] = {}
    transcript = Transcript(whole=False)
    with suppress(FileNotFoundError, EOFError, pickle.UnpicklingError), (folder / SO_FAR).open("rb") as file:
        while news := pickle.load(file):  # the last may be only half written
            outputs |= news.outputs
            transcript.served |= news.served
            transcript.failure = news.failure
    transcript.outputs = [outputs[at] for at in sorted(outputs)]
    return transcript
