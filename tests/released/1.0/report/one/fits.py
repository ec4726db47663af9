from dataclasses import dataclass

import numpy as np
import pandas as pd

import hwlab
from hwlab import plots, step


@dataclass
class Line:
    slope: float

    def at(self, x):
        return self.slope * x


@step(store=False)
def times(runs):
    return pd.read_csv(runs)


@step
def summary(times):
    return times.groupby("method")["seconds"].agg(runs="count", mean="mean")


@step
def line(grid):
    return Line(grid["rate"])


@step
def noise(draws, seed, progress):
    progress(1, 1)
    return np.random.default_rng(seed).random(draws)


@step
def axes_of():
    return hwlab.PCA(1).fit([[3.0, 0.0], [1.0, 0.0]])


@step
def spans():
    columns = pd.MultiIndex.from_product([["train", "test"], ["loss", "error"]])
    rows = pd.MultiIndex.from_product([["small", "large"], [1, 2]], names=["model", "try"])
    return pd.DataFrame(np.arange(16).reshape(4, 4) / 8, rows, columns)


@step
def long():
    return pd.DataFrame({"name": [f"row{n}x" for n in range(70)], "square": [n * n for n in range(70)]})


@step
def bars(summary):
    figure, axes = plots.subplots(width=0.4, height=1)
    axes.bar(summary.index, summary["mean"])
    return figure
