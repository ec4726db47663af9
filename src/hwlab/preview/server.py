"""The preview's server. It answers from memory and maps no address to a file, so it can give away nothing else."""

import json
import mimetypes
import os
import socketserver
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qs

from hwlab.errors import UsageError
from hwlab.preview.state import PreviewState
from hwlab.preview.version import Version

_LOOPBACK = "127.0.0.1"
_SCRIPTS = ("page.js", "panel.js", "preview.js")
_HEARTBEAT = 15  # seconds; only a write shows that a tab was closed


class PreviewServer(socketserver.ThreadingTCPServer):
    """Not an `HTTPServer`, which asks DNS for this machine's name before it starts. Port 0 takes a free one."""

    daemon_threads = True
    request_queue_size = 64  # a page asks for all its pictures at once
    allow_reuse_address = os.name != "nt"  # on Windows it would let two servers share the port

    def __init__(self, state: PreviewState, port: int) -> None:
        self.state = state
        self.script = "".join(Path(__file__).with_name(name).read_text("utf-8") for name in _SCRIPTS)
        try:
            super().__init__((_LOOPBACK, port), _Handler)
        except (OSError, OverflowError) as error:
            raise UsageError(f"cannot listen on port {port} ({error}); name another, or leave --port out") from None
        self.url = f"http://{_LOOPBACK}:{self.server_address[1]}/"


class _Handler(BaseHTTPRequestHandler):
    server: PreviewServer

    def handle(self) -> None:
        with suppress(ConnectionError):  # the tab was closed
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """The terminal is for the build."""

    def do_GET(self) -> None:
        # A web site can point its own name at the loopback address, but its requests then carry that name.
        host, _, port = self.headers.get("Host", "").lower().partition(":")
        path, _, rest = self.path.partition("?")
        query = parse_qs(rest, keep_blank_values=True)
        if host not in (_LOOPBACK, "localhost") or (port and not port.isdecimal()):
            self.send_error(HTTPStatus.FORBIDDEN, explain=f"The preview is at {self.server.url}")
        elif path in ("/", "/report.html"):
            self._send_page(self.server.state.version(draft="draft" in query))
        elif path == "/report.pdf":
            self._send_pdf()
        elif path == "/changes":
            self._send_changes(query)
        elif path == "/status":
            self._send_statuses()
        elif path.startswith("/files/"):
            self._send_file(path.removeprefix("/files/"))
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _send(self, content_type: str, body: bytes | None, headers: dict[str, str] | None = None) -> None:
        """Without a body, the answer goes on."""
        self.send_response(HTTPStatus.OK)
        usual = {
            "Content-Type": content_type,
            "Cache-Control": "no-store",
            "X-Content-Type-Options": "nosniff",
            **({} if body is None else {"Content-Length": str(len(body))}),
        }
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body or b"")

    def _send_page(self, version: Version) -> None:
        """The script follows the whole page, where a browser runs it whatever the template holds."""
        script = (
            f'<script data-hwlab-version="{version.name}">(() => {{\n"use strict";\n{self.server.script}}})();</script>'
        )
        self._send("text/html; charset=utf-8", (version.html() + script).encode())

    def _send_pdf(self) -> None:
        if pdf := self.server.state.pdf():
            self._send("application/pdf", pdf)
        else:
            self.send_error(HTTPStatus.SERVICE_UNAVAILABLE, explain="No build has made a PDF yet")

    def _send_changes(self, query: dict[str, list[str]]) -> None:
        """For a tab that has the `blocks` of one version, and the `frame` of that one or of none."""
        state, nothing = self.server.state, Version("")
        versions = {version.name: version for version in state.versions()}
        blocks, frame = (versions.get(query.get(part, [""])[0], nothing) for part in ("blocks", "frame"))
        changes = state.version(draft="draft" in query).changes_since(Version(frame.frame, blocks.blocks))
        self._send("application/json", json.dumps(changes).encode())

    def _send_file(self, name: str) -> None:
        data = next((version.files[name] for version in self.server.state.versions() if name in version.files), None)
        if data is None:
            self.send_error(HTTPStatus.NOT_FOUND)
        else:
            headers = {"Cache-Control": "private, max-age=86400, immutable", "Content-Security-Policy": "sandbox"}
            self._send(mimetypes.guess_type(name)[0] or "application/octet-stream", data, headers)

    def _send_statuses(self) -> None:
        """As server-sent events, for as long as the page is open."""
        self._send("text/event-stream; charset=utf-8", None)
        status = ""
        while True:
            status = self.server.state.next_status(status, _HEARTBEAT)
            self.wfile.write(f"data: {status}\n\n".encode())
