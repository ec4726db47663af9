"""The Perceptron and k-means, against scikit-learn."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import cluster, linear_model

import hwlab
from harness import agree, race, ratios, report


def their_perceptron(x: Any, y: Any, as_csr: bool) -> Any:
    """x ends with a column of ones, since scikit-learn damps its own intercept on sparse input."""
    data = sparse.csr_matrix(x).astype(np.float32) if as_csr else x.astype(np.float32)
    return linear_model.Perceptron(max_iter=20, tol=None, shuffle=False, fit_intercept=False).fit(data, y).coef_[0]


def perceptron() -> None:
    for m in (100, 500, 1000):
        y, x = hwlab.gen(10, m, 1000, 50000, noise=True, random_state=0)
        ones = np.column_stack([x, np.ones(len(x), x.dtype)])
        ready = sparse.csr_matrix(ones).astype(np.float32)
        fit_only = linear_model.Perceptron(max_iter=20, tol=None, shuffle=False, fit_intercept=False)
        contenders: dict[str, Any] = {
            "hwlab": partial(hwlab.Perceptron(epochs=20).fit, x, y),
            "dense": partial(their_perceptron, ones, y, False),
            "CSR": partial(their_perceptron, ones, y, True),
            "CSR without its conversion": partial(fit_only.fit, ready, y),
        }
        times, answers = race(contenders, 4)
        ours = np.append(answers["hwlab"].coef_, answers["hwlab"].intercept_)
        agree(np.array_equal(ours, answers["dense"]) and np.array_equal(ours, answers["CSR"]), f"weights at m = {m}")
        report(f"Perceptron, 20 passes, m = {m}", ratios(times))


def kmeans() -> None:
    x = hwlab.PCA(50).fit_transform(hwlab.load_mnist().x_train)
    start = x[np.random.default_rng(0).choice(len(x), 250, replace=False)]
    contenders: dict[str, Any] = {"hwlab": partial(hwlab.KMeans(250, init=start).fit, x)}
    for name in ("lloyd", "elkan"):
        contenders[name] = partial(cluster.KMeans(250, init=start, n_init=1, tol=0, algorithm=name).fit, x)
    times, answers = race(contenders, 3)
    agree(np.array_equal(answers["hwlab"].labels_, answers["lloyd"].labels_), "k-means labels")
    report(f"k-means, K = 250, {answers['hwlab'].n_iter_} iterations", ratios(times))
