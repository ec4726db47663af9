"""`--verify`: rerun the steps from nothing, and compare them with the store."""

from hwlab.build.console import Console
from hwlab.build.experiments import Experiments
from hwlab.errors import UsageError


def verify(experiments: Experiments, console: Console) -> int:
    raise UsageError("--verify is not available yet")
