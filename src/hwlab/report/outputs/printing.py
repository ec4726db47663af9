"""Has the engine make the PDF, unless the last one was made from the same source."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from hwlab.engines.protocol import Engine, Printed
from hwlab.report.memory import Keeper
from hwlab.writers.sources import Sources


@contextmanager
def printing(engine: Engine, sources: Sources, keeper: Keeper) -> Iterator[Callable[[], Printed]]:
    """The engine works in a thread. This gives the function that waits for it."""
    with keeper.snapshot.recording() as read:
        job = engine.prepare(sources)
    subject = [engine.name, job.subject]
    kept = keeper.recall("pdf", subject) if job.subject else None
    with ThreadPoolExecutor(1) as background:
        running = background.submit((lambda: kept.value) if kept else job.run)

        @cache
        def printed() -> Printed:
            if job.subject and not kept:
                keeper.keep("pdf", subject, running.result(), read)
            return running.result()

        yield printed
