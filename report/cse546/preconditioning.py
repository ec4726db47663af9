"""Beyond the assignment: SGD with the top eigen-directions of the features damped."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import hwlab
from cse546.training import Progress, Sets
from hwlab import plots, step

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FEATURES = {"fourier": "Fourier", "relu": "ReLU"}
# Published test errors: method, epochs, error, and whose.
LITERATURE = [
    ("Gaussian SVM, no preprocessing", None, 0.014, "MNIST table"),
    ("EigenPro, exact kernel", 10, 0.012, "EigenPro-tensorflow"),
    ("EigenPro, 60,000 Fourier features", 10, 0.0155, "EigenPro-tensorflow"),
]
SPECTRUM_IMAGES = 2000
Runs = dict[str, dict[str, Any]]


@step
def preconditioned_runs(
    projected: Sets, bandwidth: float, sgd: dict[str, int], eigenpro: dict[str, int], seed: int, progress: Progress
) -> Runs:
    """Trains on ReLU features. Of the Fourier features only the spectrum is wanted."""
    x, y = projected["train"]
    options: dict[str, Any] = sgd | eigenpro | {"random_state": seed}
    relu = hwlab.RandomFeatureClassifier(features="relu", **options)
    relu.fit(x, y, eval_sets={"test": projected["test"]}, progress=progress)
    return {
        "relu": {"rate": relu.learning_rate_, "history": relu.history_, "eigenvalues": relu.eigenvalues_},
        "fourier": {"eigenvalues": sgd["n_components"] * sine_spectrum(x[:SPECTRUM_IMAGES] / bandwidth)},
    }


def sine_spectrum(x: Any) -> Any:
    """From the kernel itself, E[sin(v·a) sin(v·b)] = exp(−(‖a‖² + ‖b‖²)/2) sinh(a·b), so that no feature is made."""
    products = x @ x.T
    norms = np.add.outer(products.diagonal(), products.diagonal()) / 2
    kernel = (np.exp(products - norms) - np.exp(-products - norms)) / 2
    return np.linalg.eigvalsh(kernel / len(x))[::-1]


def test_errors(history: pd.DataFrame) -> pd.Series:
    """Of the averaged weights, by epoch."""
    rows = history[(history["set"] == "test") & (history["weights"] == "average") & (history["epoch"] > 0)]
    return rows.set_index("epoch")["error"]


@step
def preconditioning_errors(
    preconditioned_runs: Runs, fourier_history: pd.DataFrame, relu_history: pd.DataFrame
) -> pd.DataFrame:
    plain = {"fourier": fourier_history, "relu": relu_history}
    curves = {f"{name}, plain SGD": test_errors(plain[key]) for key, name in FEATURES.items()}
    curves["ReLU, preconditioned"] = test_errors(preconditioned_runs["relu"]["history"])
    return pd.DataFrame(curves)


@step
def preconditioning_final(preconditioning_errors: pd.DataFrame, pca_facts: dict[str, Any]) -> pd.DataFrame:
    """`sampling_error` is the standard error of a share of the test images."""
    ours = [
        (name, curve.last_valid_index(), curve.dropna().iloc[-1], "this report")
        for name, curve in preconditioning_errors.items()
    ]
    table = pd.DataFrame(ours + LITERATURE, columns=["method", "epochs", "error", "source"]).astype({"epochs": "Int64"})
    table.insert(3, "sampling_error", np.sqrt(table["error"] * (1 - table["error"]) / pca_facts["test_images"]))
    return table


@step
def preconditioning_spectrum(preconditioned_runs: Runs, eigenpro: dict[str, int]) -> Figure:
    figure, axes = plots.subplots(width=0.49, height=2.45)
    for at, (key, name) in enumerate(FEATURES.items()):
        values = preconditioned_runs[key]["eigenvalues"][:1000]
        axes.loglog(np.arange(1, len(values) + 1), values / values[0], **plots.style(at + 2), label=name)
    axes.axvline(eigenpro["precondition"], color="grey", linewidth=0.7, label=f"$q$ = {eigenpro['precondition']}")
    axes.set(xlabel="Rank, $i$", ylabel=r"Relative eigenvalue, $\mu_i / \mu_1$")
    axes.legend(loc="lower left")
    return figure


@step
def preconditioning_plot(preconditioning_errors: pd.DataFrame) -> Figure:
    figure, axes = plots.subplots(width=0.49, height=2.45)
    for name, curve in preconditioning_errors.items():
        look = {"linestyle": "--", "mfc": "white", "linewidth": 1} if "plain" in name else {"linestyle": "-"}
        axes.plot(100 * curve, **plots.style(3 if "ReLU" in name else 2, marker=True) | look, label=name)
    axes.set(xlabel="Epoch", ylabel="Test 0/1 loss (%)", xticks=preconditioning_errors.index)
    axes.set_ylim(top=120 * preconditioning_errors.max(axis=None))
    axes.legend()
    return figure
