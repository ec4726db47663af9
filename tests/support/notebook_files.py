"""Builds files with cells as far as the tree, which needs no engine."""

import json
import textwrap

from conftest import Composed, composed_of
from hwlab.report.options import Options


def fenced(code, language="python"):
    return f"```{{{language}}}\n{textwrap.dedent(code).strip()}\n```\n\n"


def ipynb(*cells):
    """A cell is Markdown, unless it starts with ">>> " or is a dict."""

    def cell(given):
        if isinstance(given, dict):
            return given
        if not given.startswith(">>> "):
            return {"cell_type": "markdown", "metadata": {}, "source": given.splitlines(keepends=True)}
        saved = [{"output_type": "stream", "name": "stdout", "text": ["SAVED"]}]
        return {"cell_type": "code", "metadata": {}, "source": given[4:].splitlines(keepends=True), "outputs": saved}

    return json.dumps({"cells": list(map(cell, cells)), "metadata": {}, "nbformat": 4}, indent=1).encode()


def composed(report, file="", text=None, profiles=()):
    """Of a lone file, or else of report.toml. `ran` names the steps that ran, and `false` the false claims."""
    if text is not None:
        report.write(file, text if isinstance(text, bytes) else text.encode())
    composition, tally = composed_of(Options(report.root, report.cache, file=file, profiles=profiles), "typst")
    notes = "\n".join(map(str, composition.notes)).replace(f"{report.root.as_posix()}/", "")
    result = Composed(composition.document, composition.materials, notes)
    result.ran, result.false = set(tally.ran), list(map(str, composition.false_claims))
    return result
