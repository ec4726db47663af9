"""One order for every set of strings, so that two clean builds agree. Python fixes that order as it starts."""

import os
import signal
import subprocess
import sys

FIXED = {"PYTHONHASHSEED": "0"}


def is_fixed() -> bool:
    return not sys.flags.hash_randomization


def restart_unless_fixed() -> None:
    """Run this program again from its start. A Python that ignores its environment is restarted only once."""
    if is_fixed() or FIXED.items() <= os.environ.items() or sys.argv[0] in ("", "-"):  # the last came through a pipe
        return
    command, environment = [sys.executable, *sys.orig_argv[1:]], os.environ | FIXED
    if os.name != "nt":
        os.execve(sys.executable, command, environment)
    signal.signal(signal.SIGINT, lambda *_: None)  # the child gets Ctrl-C too, and answers it
    sys.exit(subprocess.call(command, env=environment))
