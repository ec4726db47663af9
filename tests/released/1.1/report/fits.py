from dataclasses import dataclass
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from hwlab import KMeans, step


@dataclass
class Line:
    slope: float


@step
def sample(points, seed):
    x = np.linspace(-2, 2, points)
    return x, np.sin(x) + np.random.default_rng(seed).normal(0, 0.1, points)


@step(each="degree")
def fits(degree, sample):
    return np.polynomial.Polynomial.fit(*sample, degree)


@step
def errors(fits, sample):
    x, y = sample
    return pd.DataFrame({"degree": [fit.degree() for fit in fits], "error": [np.mean((fit(x) - y) ** 2) for fit in fits]}).round(4)


@step
def best(errors):
    return int(errors.degree[errors.error.idxmin()])


@step
def scores(runs):
    return pd.read_csv(runs)


@step
def line():
    return Line(0.5)


@step
def clusters():
    return KMeans(2, random_state=0).fit([[0.0], [1.0], [10.0], [11.0]])


@step
def curve(sample):
    figure, axes = plt.subplots(figsize=(2, 1))
    axes.plot(*sample)
    return figure


@step
def bundle(curve):
    return SimpleNamespace(picture=curve)
