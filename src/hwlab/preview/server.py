"""The preview's server. It answers from memory and maps no address to a file, so it can give away nothing else."""

import os
import socketserver
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from hwlab.errors import UsageError
from hwlab.preview.state import PreviewState

_LOOPBACK = "127.0.0.1"
_HEARTBEAT = 15  # seconds; only a write shows that a tab was closed


class PreviewServer(socketserver.ThreadingTCPServer):
    """Not an `HTTPServer`, which asks DNS for this machine's name before it starts. Port 0 takes a free one."""

    daemon_threads = True
    allow_reuse_address = os.name != "nt"  # on Windows it would let two servers share the port

    def __init__(self, state: PreviewState, port: int) -> None:
        self.state = state
        self.script = Path(__file__).with_name("preview.js").read_text(encoding="utf-8")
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
        path, _, query = self.path.partition("?")
        if host not in (_LOOPBACK, "localhost") or (port and not port.isdecimal()):
            self.send_error(HTTPStatus.FORBIDDEN, explain=f"The preview is at {self.server.url}")
        elif path in ("/", "/report.html"):
            self._send_page(draft=query == "draft")
        elif path == "/status":
            self._send_statuses(draft=query == "draft")
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _begin(self, content_type: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{content_type}; charset=utf-8")
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()

    def _send_page(self, *, draft: bool) -> None:
        """The script follows the whole page, where a browser runs it whatever the template holds."""
        version = self.server.state.version(draft=draft)
        script = f'<script data-hwlab-version="{version.name}">\n{self.server.script}</script>'
        self._begin("text/html")
        self.wfile.write(version.html + script.encode())

    def _send_statuses(self, *, draft: bool) -> None:
        """As server-sent events, for as long as the page is open."""
        self._begin("text/event-stream")
        status = ""
        while True:
            status = self.server.state.next_status(status, _HEARTBEAT, draft=draft)
            self.wfile.write(f"data: {status}\n\n".encode())
