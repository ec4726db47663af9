"""`--watch`, and the heart of the preview: a build whenever a source changes, by processes that stay alive.

the builder   builds, and writes the outputs. It is replaced once the report's code has been imported into it.
the spare     waits, warm, to take its place. It also finds out what a save means for the steps that are running.
the pager     makes the browser's page at once, unless that needs the report's code. It never waits for a PDF.
"""

import gc
import queue
import signal
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from hwlab.files import signature
from hwlab.preview.changes import Changes
from hwlab.preview.events import Ended, Faults, News, Page, Progress, Started, Work
from hwlab.preview.pointless import changed_inputs, has_other_work
from hwlab.preview.worker import Worker, start_fork_server
from hwlab.report.console import Console
from hwlab.report.options import Options
from hwlab.report.outputs.ledger import installed, own_files
from hwlab.steps.tracing.inputs import World

# All in seconds.
_TICK = 0.05
_GRACE = 1  # for a build that a save has overtaken, and that runs no step: it may be nearly done
_PATIENCE = 10  # with an import, which may be slow, with prose, which may loop for ever, and with Typst
_QUIET = 3  # without a save, after which a resumed draft is run from the top


def watch(options: Options, tell: Callable[[News], None] | None = None) -> int:
    """`tell` is given the news for a browser."""
    for number in signal.Signals:  # so that the checkpoints go with the terminal too; `nohup` still holds
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    gc.set_threshold(700)  # the command line has turned collection down, but this process lives long
    with tempfile.TemporaryDirectory(prefix="hwlab-checkpoints-", ignore_cleanup_errors=True) as checkpoints:
        options = replace(options, checkpoints=Path(checkpoints))
        with suppress(KeyboardInterrupt), closing(_Watcher(options, tell)) as watcher:
            watcher.run()
    return 0


class _Build:
    """What is known of the builder's job."""

    def __init__(self) -> None:
        self.work: Work | None = None  # once it has loaded the code
        self.progress = Progress(())
        self.page: Page | None = None  # once its steps are over
        self.saved: set[Path] = set()  # since it began
        self.unexplained: set[Path] = set()  # changed while code ran, which may have been its own doing
        self.newer_work: Work | None = None  # of the sources as they are now
        self.looked_at: object = None  # the save, and the steps, whose inputs were last compared
        self.stepped_at = time.monotonic()


class _Watcher:
    def __init__(self, options: Options, tell: Callable[[News], None] | None) -> None:
        self._options, self._tell, self._shows = options, tell or (lambda news: None), tell is not None
        self._inbox: queue.SimpleQueue[tuple[Worker | None, News | set[Path] | Exception]] = queue.SimpleQueue()
        self._changes, self._console = Changes(options), Console()
        self._saves, self._saved_at = 1, time.monotonic()
        self._built = self._paged = self._spare_asked = self._shown = 0  # each the last save for which it was
        self._build = _Build()
        self._ended_for: set[Path] = set()  # inputs whose change has ended a run, since a build last ended by itself
        self._software = _software(options)
        self._forks = start_fork_server()  # until the software changes
        self._start_all()

    def _start_all(self) -> None:
        self._builder = self._worker(builds=True)
        self._pager = self._worker(builds=False) if self._shows else None
        self._spare = self._worker(builds=True)

    def _worker(self, *, builds: bool) -> Worker:
        return Worker(
            self._options, lambda *heard: self._inbox.put(heard), shows=self._shows, builds=builds, forked=self._forks
        )

    def _stop_all(self) -> None:
        for worker in filter(None, (self._builder, self._pager, self._spare)):
            worker.stop()

    def close(self) -> None:
        self._stop_all()
        self._changes.stop()

    def run(self) -> None:
        self._changes.follow(lambda found: self._inbox.put((None, found)))
        while True:
            self._give_work()
            with suppress(queue.Empty):
                sender, news = self._inbox.get(timeout=_TICK)
                if isinstance(news, Exception):
                    raise news
                if isinstance(news, set):
                    self._hear_change(news)
                elif sender is self._builder:
                    self._hear_builder(news)
                elif sender is self._pager:
                    self._hear_pager(news)
                elif sender is self._spare:
                    self._hear_spare(news)

    def _hear_change(self, paths: set[Path]) -> None:
        build = self._build
        running = bool(self._builder.job) and build.page is None
        saved = {path for path in paths if self._changes.is_saved(path, while_running=running)}
        if running:
            build.unexplained |= paths - saved
            saved |= changed_inputs(build.progress, paths - saved) - self._ended_for
        if saved:
            self._hear_save(saved)

    def _hear_save(self, paths: set[Path]) -> None:
        self._saves, self._saved_at = self._saves + 1, time.monotonic()
        self._build.saved |= paths
        self._build.newer_work = None
        self._ask_pager()  # first, since what follows takes a moment
        self._tell(Started())
        if self._builder.job and self._build.progress.steps:
            self._builder.nudge()
        if (software := _software(self._options)) != self._software:
            self._software, self._paged, self._forks = software, 0, False
            self._stop_all()
            self._start_all()

    def _hear_builder(self, news: News) -> None:
        build, builder = self._build, self._builder
        journals = build.progress.journals  # a step may have read a file before its journal is known here
        match news:
            case Work():
                build.work = news
            case Progress():
                build.progress, build.stepped_at = news, time.monotonic()
                self._tell(news)
            case Page():
                build.page = None if news.partial else news
                if builder.save >= self._shown:
                    self._shown = builder.save if news.version else self._shown
                    self._tell(news)
                    if builder.save < self._saves:
                        self._tell(Started())
            case Faults() if builder.save >= self._shown:
                self._tell(news)
            case Ended():
                self._end_build(news)
            case _ if builder.save == self._saves:
                self._tell(news)
        if build.unexplained and (build.page or not builder.job or build.progress.journals != journals):
            paths, build.unexplained = build.unexplained, set()
            self._hear_change(paths)

    def _end_build(self, news: Ended) -> None:
        builder = self._builder
        if builder.job:
            self._changes.learn_sources_soon(read_since=time.time() - builder.seconds)
            self._ended_for.clear()
            if builder.has_died:
                self._console.warn(f"error: {news.faults[0]}")
        if builder.job and builder.save == self._saves:
            self._tell(news)
            self._console.say("Watching for changes; Ctrl-C stops.")
            if self._build.work or self._shown < self._saves:  # there may be new answers for the pager to take in
                self._paged = 0
        builder.job, builder.spent = "", news.spent

    def _hear_pager(self, news: News) -> None:
        assert self._pager
        pager = self._pager
        is_news = pager.save > self._shown
        if isinstance(news, Page) and is_news:
            self._shown = pager.save
            self._tell(news)
        if isinstance(news, Ended):
            if news.faults and is_news and pager.save == self._saves and self._builder.job:
                self._tell(news)  # the builder may be at work on an earlier save for long
            pager.job, pager.spent = "", news.spent

    def _hear_spare(self, news: News) -> None:
        spare = self._spare
        if isinstance(news, Work) and spare.save == self._saves:
            self._build.newer_work = news
        if isinstance(news, Ended):
            if news.faults and spare.job and spare.save == self._saves and self._builder.save < self._saves:
                self._tell(news)  # code that does not load says nothing against the run
                self._tell(self._build.progress)
            spare.job, spare.spent = "", news.spent

    def _give_work(self) -> None:
        self._ask_pager()
        builder, page = self._builder, self._build.page
        if builder.job and builder.save < self._saves and self._should_end():
            self._console.say("The sources have changed, so this build is ended.")
            self._tell(Progress(()))
            builder.job, builder.spent = "", True
            builder.stop()
        if builder.job:
            return
        if builder.spent:
            builder.stop()
            self._renew_spare()
            self._builder, self._spare = self._spare, self._worker(builds=True)
            self._builder.nudge()  # with what the last build has stored
        if self._built < self._saves:
            self._ask_builder("resume")
        elif page and page.resumed and time.monotonic() - self._saved_at > _QUIET:
            self._ask_builder("build")

    def _ask_pager(self) -> None:
        if self._pager is None or self._paged == self._saves:
            return
        if self._pager.spent or (self._pager.job and self._pager.seconds > _PATIENCE):
            self._pager.stop()
            self._pager = self._worker(builds=False)
        if not self._pager.job:
            self._paged = self._saves
            self._pager.ask("show", self._saves)

    def _ask_builder(self, job: str) -> None:
        self._built, self._build = self._saves, _Build()
        self._builder.ask(job, self._saves)

    def _renew_spare(self) -> None:
        """Unless it is ready for a job."""
        if self._spare.spent or self._spare.job:
            self._spare.stop()
            self._spare = self._worker(builds=True)

    def _should_end(self) -> bool:
        """Of a build that a save has overtaken."""
        build = self._build
        code_changed = any(path.suffix in (".py", ".toml") for path in build.saved)
        if build.progress.steps and build.work:
            return self._steps_are_pointless(build.work, code_changed)
        idle = time.monotonic() - build.stepped_at
        # Typst keeps what it has set, so that its work on an older text serves the next build too.
        is_waste = code_changed or (build.page and build.page.engine != "typst")
        return idle > (_GRACE if is_waste else _PATIENCE)

    def _steps_are_pointless(self, work: Work, code_changed: bool) -> bool:
        build = self._build
        if build.looked_at != (now := (self._saves, build.progress.journals)):
            build.looked_at = now
            # A step may write through C code, unseen. So a file that is no code ends no two runs in a row.
            inputs = changed_inputs(build.progress, build.saved) - self._ended_for
            self._ended_for |= {path for path in inputs if path.suffix != ".py"}
            if inputs:
                return True
        if self._spare_asked < self._saves and (code_changed or work.programs):
            self._spare_asked = self._saves
            self._renew_spare()
            self._spare.ask("read_code" if code_changed else "read_cells", self._saves)
        resumes = self._builder.job == "resume"
        return bool(build.newer_work and has_other_work(build.progress, work, build.newer_work, resumes=resumes))


def _software(options: Options) -> object:
    """The state of all that a waiting process has taken in: hwlab, the libraries and matplotlib's settings."""
    own = {name: signature(path) for name, path in own_files().items()}
    return own, installed(), World(options.root, options.out).state("matplotlibrc")
