"""A DataFrame as a CSV file."""

import re
from typing import Any

import pandas as pd

from hwlab.prose.columns import has_labels


def to_csv(frame: Any) -> bytes:
    """At full precision. Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def defused(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(defused, value))
        return f"'{value}" if isinstance(value, str) and re.match(r"[\t\r]|\s*[-+=@]", value) else value

    safe = frame.copy()
    for at, (_, values) in enumerate(frame.items()):
        if values.dtype.kind == "O":
            safe.isetitem(at, pd.Series([defused(value) for value in values], frame.index, dtype=object))
    for axis, labels in enumerate(frame.axes):
        safe = safe.set_axis(labels.map(defused).set_names([defused(name) for name in labels.names]), axis=axis)
    # Only with this line ending is a field that holds a bare carriage return quoted.
    text = str(safe.to_csv(index=has_labels(frame.index), lineterminator="\r\n"))
    text = re.sub(r'("[^"]*")|\r\n', lambda found: found[1] or "\n", text)
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # without the mark, Excel guesses another encoding
