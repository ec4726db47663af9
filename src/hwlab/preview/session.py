"""`hwlab preview`: the watcher, with a browser for its audience."""

import threading
import webbrowser

from hwlab.preview.server import PreviewServer
from hwlab.preview.state import PreviewState
from hwlab.preview.watch import watch
from hwlab.report.console import Console
from hwlab.report.options import Options


def preview(options: Options, console: Console, *, port: int, browser: bool) -> int:
    page, pdf = (_submitted(options, name) for name in ("report.html", "report.pdf"))
    state = PreviewState(page.decode(errors="replace"), pdf, lenient=options.quick)
    with PreviewServer(state, port) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            console.say(f"The preview is at {server.url}")
            if browser:  # some browsers return only when they are closed
                threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
            return watch(options, state.hear)
        finally:
            server.shutdown()


def _submitted(options: Options, name: str) -> bytes:
    path = options.folder / options.named(name)
    return path.read_bytes() if path.is_file() and not options.trial_reasons() else b""
