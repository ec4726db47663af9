"""What is said of a cell that fails."""

import shlex
import sys
import traceback
from collections.abc import Mapping
from pathlib import Path

from hwlab.cells.piece import Piece
from hwlab.errors import Diagnostic, Location

_FRAMES = 12
_PACKAGES = {
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "dotenv": "python-dotenv",
    "imblearn": "imbalanced-learn",
    "otter": "otter-grader",
    "PIL": "pillow",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "umap": "umap-learn",
    "yaml": "pyyaml",
}


def summary(error: BaseException) -> str:
    return f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}".removesuffix(": ")


def _hint(error: BaseException) -> str:
    if type(error).__name__ == "StdinNotImplementedError":
        return "Put the answer in the code in place of the question, or read it from a file or from os.environ."
    if not (isinstance(error, ModuleNotFoundError) and error.name):
        return ""
    top = error.name.partition(".")[0]
    if error.name in ("google", "google.colab"):
        return "google.colab exists only on Colab. Put the data beside the notebook, and remove these lines."
    if top in sys.modules:
        return f"The installed version of {top} has no such module."
    command = shlex.join([sys.executable, "-m", "pip", "install", _PACKAGES.get(top, top)])
    return f"If that is a library, install it for hwlab's own Python, as a build installs nothing: {command}"


def failure(error: BaseException, piece: Piece, places: Mapping[str, Location], folder: Path) -> Diagnostic:
    """With the author's frames, and none of hwlab's or a library's. `places` is by the file name of the cells' code."""
    where = piece.where
    lines: list[str] = []
    for frame in traceback.extract_tb(error.__traceback__):
        path = Path(frame.filename)
        if frame.filename in places:
            if (frame.line or "").startswith("get_ipython().run_cell_magic("):
                continue
            place = places[frame.filename].below((frame.lineno or 1) - 1)
            where = where if lines else place
        elif path.is_relative_to(folder) and not path.is_relative_to(sys.prefix):
            name = Path(piece.where.file).parent / path.relative_to(folder)
            place = Location(name.as_posix(), frame.lineno or 0)
        else:
            continue
        code = piece.line_at(place) or frame.line
        lines.append(f"  {place}{'' if frame.name == '<module>' else f', in {frame.name}'}: {code}")
    if isinstance(error, SyntaxError) and (start := {**places, piece.name: piece.where}.get(error.filename or "")):
        where = start.below((error.lineno or 1) - 1)
    hint = [f"  {advice}"] if (advice := _hint(error)) else []
    return Diagnostic("\n".join([f"{piece.name} failed: {summary(error)}", *lines[-_FRAMES:], *hint]), where)
