"""`hwlab preview` and `--watch`, as processes of their own."""

import http.client
import json
import os
import re
import subprocess
import sys
import time
import urllib.request
from contextlib import closing, contextmanager, suppress

import psutil

TYPST = 'engine = "typst"\n'  # the quickest
FILLER = "".join(f"Paragraph {number}.\n\n" for number in range(80))


def until(condition, explain=lambda: ""):
    """The limit only ends a test that would hang."""
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.05)
    return found


def has_ended(process):
    try:
        return psutil.Process(int(process)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Running:
    def __init__(self, process, log):
        self.process, self._log = process, log

    def log(self):
        return self._log.read_text("utf-8")

    def until(self, condition):
        return until(condition, self.log)

    def builds(self):
        return self.log().count("Ctrl-C stops.\n")

    def is_idle(self):
        return self.log().endswith("Ctrl-C stops.\n")

    def settle(self):
        self.until(self.is_idle)

    @property
    def port(self):
        return int(self.until(lambda: re.search(r"http://127\.0\.0\.1:(\d+)/", self.log()))[1])

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/"

    def get(self, path="/", host=None):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET", path, headers={} if host is None else {"Host": host})
            response = connection.getresponse()
            return response.status, response.read().decode(errors="replace")

    def status(self):
        with urllib.request.urlopen(f"{self.url}status", timeout=60) as statuses:
            return json.loads(statuses.readline().removeprefix(b"data: "))

    def pdf(self):
        with urllib.request.urlopen(f"{self.url}report.pdf", timeout=60) as response:
            return response.read()

    def shows(self, text):
        self.until(lambda: text in re.sub("</?mark>", "", self.get()[1]))  # a value that has moved is marked

    def listening(self):
        family = psutil.Process(self.process.pid)
        sockets = []
        for member in (family, *family.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):  # a spent builder
                sockets += member.net_connections()
        return [tuple(found.laddr) for found in sockets if found.status == psutil.CONN_LISTEN]


@contextmanager
def running(report, *arguments, start=("-m", "hwlab"), env=None):
    log = report.root.parent / "log"
    with log.open("w") as file:
        command = [sys.executable, *map(str, (*start, *arguments))]
        environment = os.environ | {"PYTHONUTF8": "1"} | (env or {})
        process = subprocess.Popen(command, stdout=file, stderr=file, env=environment)
    try:
        yield Running(process, log)
    finally:
        process.terminate()
        process.wait()


def previewing(report, *flags, **options):
    return running(report, "preview", report.root, "--no-browser", *flags, **options)


def save_by_renaming(path, text):
    path.with_suffix(".new").write_text(text, "utf-8")
    path.with_suffix(".new").replace(path)


def page_text(browser):
    return browser.execute_script("return document.body?.innerText ?? ''")


def banner_text(browser):
    sections = "document.querySelector('hwlab-preview')?.shadowRoot.querySelectorAll('section:not([hidden], #notes)')"
    return browser.execute_script(f"return [...{sections} ?? []].map((section) => section.innerText).join('\\n')")


def in_panel(browser, selector):
    return browser.find_element("tag name", "hwlab-preview").shadow_root.find_element("css selector", selector)
