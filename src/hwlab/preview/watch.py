"""`--watch`: a build whenever a source changes. A save during a build waits for its steps, but not for its PDF."""

import time
from collections.abc import Callable

from hwlab.preview.changes import Changes
from hwlab.preview.events import Ended, News, Started
from hwlab.preview.worker import Standby
from hwlab.report.options import Options


def watch(options: Options, tell: Callable[[News], None] = lambda news: None) -> int:
    changes = Changes(options)
    changes.learn_sources()
    running: Standby | None = None
    spare: Standby | None = None
    due, started = True, 0.0
    try:
        for changed in changes.ticks():
            due = due or changed
            for news in running.news() if running else ():
                tell(news)
                if isinstance(news, Ended):
                    changes.learn_sources(read_since=started)
            if running and running.busy:
                continue
            spare = spare or Standby(options)
            if due:
                tell(Started())
                if running:
                    running.stop()
                if not spare.is_usable():
                    spare.stop()
                    spare = Standby(options)
                running, spare, due, started = spare, None, False, time.time()
                running.build()
    except KeyboardInterrupt:
        pass
    finally:
        for standby in filter(None, (running, spare)):
            standby.stop()
    return 0
