"""The steps of timing.md. A parameter names another step, a setting, a file, or `seed`."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hwlab import plots, step


@step
def times(runs: Path) -> pd.DataFrame:
    table = pd.read_csv(runs, sep=None, engine="python", encoding="utf-8-sig")  # commas, semicolons or tabs
    table = table.rename(columns=lambda name: name.strip().lower()).dropna(how="all")
    return table.assign(method=table["method"].str.strip(), seconds=pd.to_numeric(table["seconds"]))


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
