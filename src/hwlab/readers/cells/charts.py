"""Altair's and plotly's charts as pixels. Their makers' exporters draw them, in a process of their own."""

import atexit
import base64
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from hwlab.cells.outputs import UNDRAWN, Chart, Drawn
from hwlab.files import Memo, digest

_EXPORTERS = {"plotly": ("kaleido", "plotly"), "vegalite": ("vl-convert-python",), "vega": ("vl-convert-python",)}
_PROGRAM = Path(__file__).with_name("exporters.py")
_OWN_DATA = ("datasets", "values", "customdata", "template")
_MAP = re.compile(r"choropleth.*|(scatter|density)(geo|map|mapbox)")


def exported(chart: Chart, memo: Memo) -> Drawn:
    """Raise ValueError, with words that follow "the chart", if it cannot be drawn."""
    packages = _EXPORTERS[chart.language]
    try:
        versions = [metadata.version(name) for name in packages]
    except metadata.PackageNotFoundError:
        raise ValueError(f"needs hwlab's extra `charts`; install it with: pip install {' '.join(packages)}") from None
    subject = ["chart", chart.language, digest(chart.description.encode()), versions, digest(_PROGRAM.read_bytes())]
    return Drawn(memo(subject, lambda: _export(chart)), "png")


def _fetched(part: Any) -> Iterator[str]:
    """What a browser would load to draw it."""
    for key, value in part.items() if isinstance(part, dict) else enumerate(part):
        is_address = key == "url" or (key == "source" and "://" in str(value))
        if is_address and not str(value).startswith("data:"):
            yield value if isinstance(value, str) else "images"
        elif key == "type" and isinstance(value, str) and _MAP.fullmatch(value):
            yield "a map"
        elif isinstance(value, dict | list) and key not in _OWN_DATA:
            yield from _fetched(value)


@cache
def _exporter() -> "subprocess.Popen[bytes]":
    """It serves every chart, since a browser is slow to start."""
    command = [sys.executable, "-P", str(_PROGRAM)]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    atexit.register(process.communicate, b"\n")
    return process


def _export(chart: Chart) -> bytes:
    if fetched := next(_fetched(json.loads(chart.description)), ""):
        raise ValueError(f"loads {fetched}, and hwlab fetches nothing; show it as an image instead")
    if _exporter().poll() is not None:
        _exporter.cache_clear()
    process = _exporter()
    assert process.stdin and process.stdout
    process.stdin.write(json.dumps([chart.language, chart.description]).encode() + b"\n")
    process.stdin.flush()
    answer = json.loads(process.stdout.readline() or '{"problem": "its exporter stopped"}')
    if "problem" in answer:
        raise ValueError(f"{UNDRAWN}: {answer['problem']}")
    return base64.b64decode(answer["png"])
