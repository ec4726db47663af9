"""Has the engine make the PDF, unless the last one was made from the same source."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from hwlab.engines.protocol import Engine, Printed
from hwlab.files import digest, files_in, path_digest
from hwlab.report.memory import Keeper
from hwlab.writers.sources import Sources


@contextmanager
def printing(engine: Engine, sources: Sources, keeper: Keeper) -> Iterator[Callable[[], Printed]]:
    """The engine works in a thread. This gives the function that waits for it."""
    with keeper.snapshot.recording() as read:
        engine.measure(sources)
        subject = _subject(engine, sources, keeper)
        kept = keeper.recall("pdf", subject) if subject else None
        work = (lambda: kept.value) if kept else engine.prepare(sources)
    with ThreadPoolExecutor(1) as background:
        running = background.submit(work)

        @cache
        def printed() -> Printed:
            if subject and not kept:
                keeper.keep("pdf", subject, running.result(), read)
            return running.result()

        yield printed


def _subject(engine: Engine, sources: Sources, keeper: Keeper) -> object:
    """None for TeX, whose PDF also depends on an installation that hwlab cannot see into."""
    templates = {name: path_digest(path) for name, path in files_in(keeper.project.root / "templates").items()}
    if engine.name == "typst":
        files = {name: digest(data) for name, data in sources.typst.files.items()}
        return [engine.name, templates, digest(sources.typst.text.encode()), files]
    return [engine.name, templates, digest(sources.html)] if engine.name == "html" else None
