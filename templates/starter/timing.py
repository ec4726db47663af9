"""The steps of timing.md. A parameter names another step, a setting, a file, or `seed`."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hwlab import plots, step

METHODS = ["plain", "cached"]  # those that the data may hold


@step
def times(runs: Path) -> pd.DataFrame:
    """A row that is not a timing stops the build, so that it cannot slip into a mean."""
    table = pd.read_csv(runs, sep=None, engine="python", encoding="utf-8-sig", dtype=str, skip_blank_lines=False)
    table = (
        table.rename(columns=lambda name: name.strip().lower()).replace(r"^\s*$", None, regex=True).dropna(how="all")
    )
    if not {"method", "seconds"} <= set(table):
        raise ValueError(f"{runs.name}:1: the first line must name the columns method and seconds, got {list(table)}")
    method = table["method"].str.strip().str.lower()
    seconds = pd.to_numeric(table["seconds"], errors="coerce")
    for row in table.index:
        if method[row] not in METHODS:
            raise ValueError(f"{runs.name}:{row + 2}: the method must be one of {METHODS}, got {method[row]!r}")
        if not np.isfinite(seconds[row]):
            raise ValueError(
                f"{runs.name}:{row + 2}: seconds must be a number like 0.62, got {table['seconds'][row]!r}"
            )
    if absent := set(METHODS) - set(method):
        raise ValueError(f"{runs.name} has no row for the method {min(absent)!r}")
    return pd.DataFrame({"method": method, "seconds": seconds}).reset_index(drop=True)


@step
def summary(times: pd.DataFrame) -> pd.DataFrame:
    return times.groupby("method")["seconds"].agg(runs="count", mean="mean", deviation="std")


@step
def gains(times: pd.DataFrame, draws: int, seed: int) -> pd.Series:
    """How much time the cache saves, in each of many resamples of the runs."""
    rng = np.random.default_rng(seed)
    means = {name: rng.choice(s, (draws, len(s))).mean(axis=1) for name, s in times.groupby("method")["seconds"]}
    return pd.Series(means["plain"] - means["cached"])


@step
def histogram(gains: pd.Series) -> Figure:
    figure, axes = plots.subplots(width=0.7)
    axes.hist(gains, bins=30)
    axes.set(xlabel="Time saved (s)", ylabel="Resamples")
    return figure
