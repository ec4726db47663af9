"""Examples of the l-of-m-of-n concept: positive if at least l of the first m of n Boolean attributes are active."""

import numpy as np

from hwlab import checks
from hwlab.checks import Array, Seed

LABEL_NOISE = 0.05
ATTRIBUTE_NOISE = 0.001


def gen(l: int, m: int, n: int, count: int, noise: bool = False, *, random_state: Seed = None) -> tuple[Array, Array]:
    """Return labels y (±1) and examples x (count, n; int8), in random order.

    Half of the examples are positive, with exactly l of the first m attributes active. The others, and the odd one if
    there is one, are negative, with l − 2. The remaining attributes are fair coins. With `noise`, each label is then
    flipped with probability 0.05 and each attribute with probability 0.001.

    >>> y, x = gen(3, 5, 8, 100, random_state=0)
    >>> int(y.sum()), set(x[y == 1, :5].sum(axis=1).tolist())
    (0, {3})
    """
    l, count = checks.whole("l", l, 2), checks.whole("count", count, 1)
    m, n = checks.whole("m", m, 1), checks.whole("n", n, 1)
    if not l <= m <= n:
        raise ValueError(f"l ≤ m ≤ n must hold, got l={l}, m={m}, n={n}")
    rng = checks.generator(random_state)
    y = np.where(rng.permutation(count) < count // 2, 1, -1)
    x = np.unpackbits(rng.integers(256, size=(count, -(-n // 8)), dtype=np.uint8), axis=1, count=n).view(np.int8)
    x[:, :m] = 0
    for label, active in ((1, l), (-1, l - 2)):
        rows = np.flatnonzero(y == label)
        for last in range(m - active, m):  # Floyd's sampling without replacement, for all rows at once
            drawn = rng.integers(last + 1, size=len(rows))
            x[rows, np.where(x[rows, drawn] == 1, last, drawn)] = 1
    if checks.flag("noise", noise):
        y[rng.random(count) < LABEL_NOISE] *= -1
        x.reshape(-1)[rng.choice(x.size, rng.binomial(x.size, ATTRIBUTE_NOISE), replace=False)] ^= 1
    return y, x
