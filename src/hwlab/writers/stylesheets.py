"""CSS with the files that it names put inside it, so that report.html stands alone."""

import base64
import mimetypes
import re
from pathlib import Path
from urllib.parse import unquote

from markupsafe import Markup

from hwlab.errors import BuildError, Location
from hwlab.files import Snapshot

_URL = re.compile(r"""url\(\s*(["']?)(.*?)\1\s*\)|@import\s*(?:url\(\s*)?(["']?)([^"');]*)""", re.IGNORECASE)
_KINDS = {".ttf": "font/ttf", ".woff": "font/woff", ".png": "image/png", ".jpg": "image/jpeg", ".svg": "image/svg+xml"}


def data_url(name: str, data: bytes) -> str:
    kind = _KINDS.get(Path(name).suffix) or mimetypes.guess_type(name)[0] or "application/octet-stream"
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def css_string(text: str) -> Markup:
    return Markup('"{}"').format(re.sub(r"[^\w ]", lambda found: f"\\{ord(found[0]):06x} ", text))


def stylesheet(path: Path, snapshot: Snapshot) -> str:
    """The paths in it start at the folder of report.toml."""
    css = re.sub(r"/\*.*?\*/", lambda found: "\n" * found[0].count("\n"), snapshot.text(path), flags=re.DOTALL)

    def inline(found: re.Match[str]) -> str:
        where = Location(snapshot.name(path), css.count("\n", 0, found.start()) + 1)
        if found[4] is not None:
            raise BuildError(f"@import of {found[4]} is not followed; put its rules in this file", where)
        if found[2].startswith(("data:", "#")):
            return found[0]
        try:
            return f'url("{data_url(found[2], snapshot.read(snapshot.inside(unquote(found[2]))) or b"")}")'
        except BuildError as error:
            raise BuildError(str(error), where) from None

    return _URL.sub(inline, css)
