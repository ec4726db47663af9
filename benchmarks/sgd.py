"""One epoch of random-feature SGD at full size, against blocked NumPy, PyTorch and the matrix-product rate."""

from functools import partial
from typing import Any

import numpy as np
import torch

import hwlab
from harness import agree, race, ratios, report

FEATURES, BATCH, CLASSES, BANDWIDTH = 60000, 10, 10, 4.6
MODELS = [("fourier", "square", 2e-5), ("fourier", "softmax", 2e-4), ("relu", "square", 7e-8)]
BLOCKS = (10, 50, 200, 1000)  # examples whose features a peer makes at once; it gets its best


def peer_epoch(lib: Any, x: Any, targets: Any, v: Any, features: str, loss: str, rate: float, block: int) -> Any:
    """The same steps and the same running mean, in place, with `lib` either numpy or torch."""
    w, total = (lib.zeros((CLASSES, FEATURES), dtype=lib.float32) for _ in range(2))
    change, room = lib.empty_like(w), lib.empty((block, FEATURES), dtype=lib.float32)
    for start in range(0, len(x), block):
        h = lib.matmul(x[start : start + block], v, out=room)
        if features == "fourier":
            lib.sin(h, out=h)
        elif lib is torch:
            h.relu_()
        else:
            np.maximum(h, 0, out=h)
        for at in range(0, block, BATCH):
            batch = h[at : at + BATCH]
            scores = batch @ w.T
            if loss == "softmax":
                scores = lib.exp(scores - scores.max())
                scores /= scores.sum(1)[:, None]
            steps = -rate * (scores - targets[start + at : start + at + BATCH]).T
            if lib is torch:
                w.addmm_(steps, batch)
            else:
                w += np.matmul(steps, batch, out=change)
            total += w
    return np.asarray(total) / (len(x) // BATCH)


def main() -> None:
    data = hwlab.load_mnist()
    x, y = hwlab.PCA(50).fit_transform(data.x_train).astype(np.float32), data.y_train
    square = np.ones((4000, 4000), np.float32)
    # The order that `fit` draws under random_state=0.
    order = np.random.default_rng(np.random.default_rng(0).integers(2**63)).spawn(1)[0].permutation(len(x))
    inputs, targets = x[order], np.eye(CLASSES, dtype=np.float32)[y[order]]
    for features, loss, rate in MODELS:
        model = hwlab.RandomFeatureClassifier(
            FEATURES, features=features, loss=loss, bandwidth=BANDWIDTH, learning_rate=rate, epochs=1, random_state=0
        )
        v = model.fit(x[:200], y[:200]).projection_ / np.float32(BANDWIDTH if features == "fourier" else 1)
        contenders: dict[str, Any] = {"hwlab": partial(model.fit, x, y)}
        for name, lib, array in (("NumPy", np, np.asarray), ("PyTorch", torch, torch.from_numpy)):
            fixed = (array(v), features, loss, rate)
            trials = {
                str(b): partial(peer_epoch, lib, array(inputs[:3000]), array(targets[:3000]), *fixed, b) for b in BLOCKS
            }
            trial_times = race(dict(trials), 1)[0]
            best = int(min(trial_times, key=trial_times.__getitem__))
            contenders[name] = partial(peer_epoch, lib, array(inputs), array(targets), *fixed, best)
        times, answers = race(contenders | {"product": lambda: square @ square}, 2)
        for name in ("NumPy", "PyTorch"):
            gap = np.linalg.norm(answers[name] - model.average_coef_) / np.linalg.norm(model.average_coef_)
            agree(gap < 1e-3, f"{name}'s weights are off by {gap:.1e}")
        peak, ours = 2 * 4000**3 / times.pop("product"), 2 * len(x) * FEATURES * (50 + 2 * CLASSES) / times["hwlab"]
        report(f"SGD epoch, {features}, {loss}", f"{ratios(times)}; {ours / peak:.0%} of {peak / 1e9:.0f} GFLOP/s")
