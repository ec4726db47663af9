"""The steps of experiment.md. A parameter names another step, a setting, or `seed`."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Lasso, LassoCV, LinearRegression, RidgeCV
from sklearn.model_selection import KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from solver import Array, coordinate_descent

from hwlab import plots, step


class Data(NamedTuple):
    x: Array
    y: Array


@step
def features() -> list[str]:
    return list(load_diabetes().feature_names)


@step
def data() -> Data:
    x, y = load_diabetes(return_X_y=True)
    return Data(StandardScaler().fit_transform(x), y - y.mean())


@step
def penalties(data: Data) -> Array:
    largest = np.abs(data.x.T @ data.y).max() / len(data.y)
    return np.geomspace(largest, largest / 300, 40)


@step
def errors(data: Data, penalties: Array, folds: int, seed: int) -> pd.Series:
    """The mean squared error on held-out folds, for each penalty."""
    search = LassoCV(alphas=penalties, cv=KFold(folds, shuffle=True, random_state=seed)).fit(data.x, data.y)
    return pd.Series(search.mse_path_.mean(axis=1), index=search.alphas_)


@step
def chosen(errors: pd.Series) -> float:
    return float(errors.idxmin())


@step
def weights(data: Data, chosen: float, sweeps: int) -> Array:
    return coordinate_descent(data.x, data.y, chosen, sweeps)


@step
def kept(features: list[str], weights: Array) -> list[str]:
    return [name for name, weight in zip(features, weights, strict=True) if weight]


@step
def disagreement(data: Data, chosen: float, weights: Array) -> float:
    theirs = Lasso(alpha=chosen, tol=1e-14, max_iter=100_000).fit(data.x, data.y).coef_
    return float(np.abs(weights - theirs).max())


@step
def closest_pair(data: Data, features: list[str]) -> pd.DataFrame:
    correlations = pd.DataFrame(data.x, columns=features).corr()
    apart = np.abs(np.triu(correlations, 1))
    pair = list(np.unravel_index(apart.argmax(), apart.shape))
    return correlations.iloc[pair, pair]


@step
def comparison(data: Data, penalties: Array, folds: int, seed: int) -> pd.DataFrame:
    models = {
        "Least squares": LinearRegression(),
        "Ridge": RidgeCV(np.geomspace(0.01, 1000, 40)),
        "Lasso": LassoCV(alphas=penalties),
    }
    split, scoring = KFold(folds, shuffle=True, random_state=seed), ["r2", "neg_root_mean_squared_error"]
    rows = []
    for name, model in models.items():
        fits = cross_validate(
            make_pipeline(StandardScaler(), model), data.x, data.y, cv=split, scoring=scoring, return_estimator=True
        )
        r2, rmse = fits["test_r2"], -fits["test_neg_root_mean_squared_error"]
        used = np.mean([np.count_nonzero(fitted[-1].coef_) for fitted in fits["estimator"]])
        rows.append((name, r2.mean(), r2.std(ddof=1), rmse.mean(), rmse.std(ddof=1), used))
    return pd.DataFrame(rows, columns=["model", "r2", "r2_sd", "rmse", "rmse_sd", "weights"]).set_index("model")


@step
def close_scores(comparison: pd.DataFrame) -> bool:
    return all(np.ptp(comparison[score]) < comparison[f"{score}_sd"].min() for score in ("r2", "rmse"))


@step
def path_plot(data: Data, penalties: Array, chosen: float, sweeps: int) -> Figure:
    figure, axes = plots.subplots(width=0.49, height=2.1)
    path = [coordinate_descent(data.x, data.y, penalty, sweeps) for penalty in penalties]
    axes.semilogx(penalties, path, linewidth=1)
    axes.axvline(chosen, color="black", linestyle=":")
    axes.set(xlabel=r"Penalty $\lambda$", ylabel="Weight")
    return figure


@step
def error_plot(errors: pd.Series, chosen: float) -> Figure:
    figure, axes = plots.subplots(width=0.49, height=2.1)
    axes.semilogx(errors.index, errors)
    axes.axvline(chosen, color="black", linestyle=":")
    axes.set(xlabel=r"Penalty $\lambda$", ylabel="Mean squared error")
    return figure
