"""Slow, plain versions of the algorithms, written from the assignments."""

import math
from fractions import Fraction

import numpy as np


def online(kind, xs, ys, rate, margin=0.0, epochs=1, stop_after=None):
    """Return w, θ, the times of the mistakes, the number of updates, and the mean of [w, θ] over time."""
    n = len(xs[0])
    w, theta = ([1.0] * n, -float(n)) if kind == "winnow" else ([0] * n, 0)
    rate = Fraction(str(rate)) if kind == "perceptron" else rate
    squares, total = [0.0] * (n + 1), [0.0] * (n + 1)
    mistakes, updates, streak, seen = [], 0, 0, 0
    for x, y in list(zip(xs, ys, strict=True)) * epochs:
        score = y * (sum(wi * xi for wi, xi in zip(w, x, strict=True) if xi) + theta)
        streak = 0 if score <= 0 else streak + 1
        mistakes += [seen] * (score <= 0)
        if score <= 1 if kind == "adagrad" else score < margin if margin else score <= 0:
            updates += 1
            if kind == "perceptron":
                w, theta = [wi + rate * y * xi for wi, xi in zip(w, x, strict=True)], theta + rate * y
            elif kind == "winnow":
                w = [wi * rate ** (y * xi) for wi, xi in zip(w, x, strict=True)]
            else:
                squares = [g + xi**2 for g, xi in zip(squares, [*x, 1], strict=True)]
                moves = [rate * y * xi / math.sqrt(g) if g else 0 for g, xi in zip(squares, [*x, 1], strict=True)]
                w, theta = [wi + move for wi, move in zip(w, moves, strict=False)], theta + moves[-1]
        seen += 1
        total = [sum_ + float(value) for sum_, value in zip(total, [*w, theta], strict=True)]
        if streak == stop_after:
            break
    return [float(wi) for wi in w], float(theta), mistakes, updates, [sum_ / seen for sum_ in total]


def features(model, x):
    z = np.asarray(x, float) @ model.projection_.astype(float)
    return np.sin(z / model.bandwidth_) if model.features == "fourier" else np.maximum(z, 0)


def predictions(loss, scores):
    if loss == "square":
        return scores
    shifted = np.exp(scores - scores.max(axis=1, keepdims=True))
    return shifted / shifted.sum(axis=1, keepdims=True)


def sgd(h, y, classes, loss, rate, batch, orders, preconditioner=None):
    """Return the last weights and the last epoch's mean."""
    w = np.zeros((classes, h.shape[1]))
    for order in orders:
        iterates = []
        for start in range(0, len(order), batch):
            rows = order[start : start + batch]
            gradient = (predictions(loss, h[rows] @ w.T) - np.eye(classes)[y[rows]]).T @ h[rows]
            w = w - rate * (gradient if preconditioner is None else gradient @ preconditioner)
            iterates.append(w)
    return w, np.mean(iterates, axis=0)
