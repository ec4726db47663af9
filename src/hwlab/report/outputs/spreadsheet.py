"""CSV files. Text that a spreadsheet would run as a formula gets a leading apostrophe."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

from hwlab.readers.constructs.columns import has_labels


def _defused(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_defused, value))
    return f"'{value}" if isinstance(value, str) and re.match(r"[\t\r]|\s*[-+=@]", value) else value


def _encoded(text: str) -> bytes:
    """Its lines end in CR LF, since only then is a field that holds a bare carriage return quoted."""
    text = re.sub(r'("[^"]*")|\r\n', lambda found: found[1] or "\n", text)
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # without the mark, Excel guesses another encoding


def rows_to_csv(rows: Iterable[tuple[object, ...]]) -> bytes:
    csv.writer(buffer := io.StringIO(newline="")).writerows(map(_defused, rows))
    return _encoded(buffer.getvalue())


def to_csv(frame: Any) -> bytes:
    """A DataFrame, at full precision."""
    import pandas as pd

    safe = frame.copy()
    for at, (_, values) in enumerate(frame.items()):
        if values.dtype.kind == "O":
            safe.isetitem(at, pd.Series([_defused(value) for value in values], frame.index, dtype=object))
    for axis, labels in enumerate(frame.axes):
        safe = safe.set_axis(labels.map(_defused).set_names([_defused(name) for name in labels.names]), axis=axis)
    return _encoded(str(safe.to_csv(index=has_labels(frame.index), lineterminator="\r\n")))
