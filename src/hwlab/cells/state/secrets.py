"""The values of environment variables, which may be passwords, and are not to be stored."""

import os
import re
import sys
from pathlib import Path

from hwlab.files import digest
from hwlab.steps.tracing.tracer import watching

Blanks = dict[str, list[int]]  # where each value stood, by its digest

_SOUNDS_SECRET = re.compile("KEY|TOKEN|SECRET|PASS|AUTH|CREDENTIAL|PIN", re.IGNORECASE)
# A shorter value, such as "1" or "true", turns up in all data by chance.
_SHORTEST, _SHORTEST_IF_SUSPECT = 8, 3


class Secrets:
    """A variable is suspect if the cells name it, or if its name says so."""

    def __init__(self, source: str, notebook: Path) -> None:
        self._words = set(re.findall(r"\w+", source))
        self._quoted = [text.encode() for _, text in re.findall(r"""(['"])(.+?)\1""", source)]
        self._public = f"{notebook} {sys.executable}"  # such as the home folder, which any stored function names
        self._values: dict[bytes, None] = {}
        self._environment: dict[str, str] = {}
        self.look()

    def look(self) -> None:
        """Cells may add to the environment, as `load_dotenv` does."""
        with watching(None):
            environment = dict(os.environ)
        for name, value in environment.items() - self._environment.items():
            suspect = name in self._words or _SOUNDS_SECRET.search(name)
            if len(value) >= (_SHORTEST_IF_SUSPECT if suspect else _SHORTEST) and value not in self._public:
                encodings = ("utf-8", "utf-32-le") if suspect else ("utf-8",)  # the second is NumPy's
                self._values |= {value.encode(encoding, "surrogatepass"): None for encoding in encodings}
        self._environment = environment

    def are_in(self, data: bytes) -> bool:
        return any(value in data for value in self._values)

    def blank_out(self, data: bytearray) -> Blanks:
        blanks: Blanks = {}
        for value in sorted(self._values, key=lambda value: (-len(value), value)):
            at = data.find(value)
            while at >= 0:
                blanks.setdefault(digest(value), []).append(at)
                data[at : at + len(value)] = b"\xff" * len(value)
                at = data.find(value, at + len(value))
        return blanks

    def fill_in(self, data: bytearray, blanks: Blanks) -> None:
        """Raise LookupError if one of the values is neither in the environment nor in the cells' code."""
        values = {digest(value): value for value in (*self._values, *self._quoted)} if blanks else {}
        if not blanks.keys() <= values.keys():
            raise LookupError("an environment variable whose value it held has changed")
        for name, places in blanks.items():
            for at in places:
                data[at : at + len(values[name])] = values[name]
