"""The tables and curves of a random-feature run. In the section `relu`, `run` is `relu_run`, and so on."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from hwlab import plots, step

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NAMES = {"last": "$w_t$", "average": r"$\overline{w}_\tau$"}
WIDTHS: dict[str, dict[str, Any]] = {
    "train": {"linewidth": 2.4, "markersize": 6, "alpha": 0.6},
    "test": {"linewidth": 0.9, "markersize": 2.4, "mew": 0.7},
}
LOSSES = {"square": "Square loss", "softmax": "Log loss"}


@step(per_section=True)
def history(run: dict[str, Any]) -> pd.DataFrame:
    return run["history"]


@step(per_section=True)
def final(run: dict[str, Any]) -> pd.DataFrame:
    return run["final"]


def four_curves(history: pd.DataFrame, column: str, label: str) -> tuple[Figure, Any]:
    """Colour and marker tell the set, and dashes the weights. Broad training curves show from under the test's."""
    figure, axes = plots.subplots(width=0.49, height=2.15)
    for at, split in enumerate(("train", "test")):
        for weights, name in NAMES.items():
            rows = history[(history["set"] == split) & (history["weights"] == weights)]
            look = {"linestyle": "--", "mfc": "white"} if weights == "last" else {"linestyle": "-"}
            look |= WIDTHS[split]
            axes.plot(rows["epoch"], rows[column], **plots.style(at, marker=True) | look, label=f"{name}, {split}")
    axes.set(xlabel="Epoch", ylabel=label, xticks=history["epoch"].unique())
    axes.legend(ncols=2, columnspacing=1, handlelength=2.2, loc="upper right")
    return figure, axes


@step(per_section=True)
def loss_plot(history: pd.DataFrame, run: dict[str, Any]) -> Figure:
    figure, axes = four_curves(history, "loss", f"{LOSSES[run['loss']]} (log scale)")
    axes.set_yscale("log")
    axes.set_ylim(bottom=0.75 * history["loss"].min())
    axes.yaxis.get_major_locator().set_params(subs=(1, 2, 5))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.tick_params(which="minor", labelleft=False)
    return figure


@step(per_section=True)
def error_plot(history: pd.DataFrame) -> Figure:
    """From the first epoch at which all four curves are below 5%; whole, if there is none."""
    worst = history.groupby("epoch")["error"].max()
    shown = history[history["epoch"] >= min(worst.index[worst < 0.05], default=0)]
    figure, axes = four_curves(shown.assign(error=100 * shown["error"]), "error", "0/1 loss (%)")
    low, high = 100 * shown["error"].min(), 100 * shown["error"].max()
    axes.set_ylim(max(0, low - 0.15 * (high - low)), high + 0.3 * (high - low))  # with room for the legend
    axes.locator_params("y", nbins=6)  # ticks that followed the layout could push the label out of the figure
    return figure
