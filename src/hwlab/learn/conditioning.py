"""What the spectrum of the features' second moment M = E[h hᵀ] means for SGD.

On the square loss, with the gradient summed over a batch of b, SGD diverges beyond a rate of about
2 / max(β, bλ₁), where λ₁ is M's largest eigenvalue and β the typical ‖h‖². Half of that is always below the
sufficient bound 2 / (β + (b − 1) λ₁). A few large eigenvalues so cap the rate for all directions.
EigenPro (Ma and Belkin, 2017) multiplies each gradient by
P = I − Σᵢ (1 − λ_{q+1} / λᵢ) eᵢeᵢᵀ over the top q eigenvectors, which brings their eigenvalues down to λ_{q+1}.
The minimiser stays the same, and the rate can rise.

All of it is estimated on subsamples, through their Gram matrices: O(s²D) for s examples and D features.
"""

from dataclasses import dataclass

import numpy as np

from hwlab.checks import Array
from hwlab.learn.feature_map import FeatureMap
from hwlab.threads import parallel_map, serial_blas

_SPECTRUM_SAMPLE = 2000
_RATE_SAMPLE = 500
_NOISE = 1e-6  # float32 products cannot resolve eigenvalues further below the largest


@dataclass
class Preconditioner:
    eigenvalues: Array  # all that the subsample shows, in descending order
    directions: Array  # (q, features), orthonormal
    damping: Array  # (q,): 1 − λ_{q+1} / λᵢ


def _subsample(x: Array, size: int, rng: np.random.Generator) -> Array:
    return x[rng.choice(len(x), min(size, len(x)), replace=False)]


def preconditioner(features: FeatureMap, x: Array, q: int, rng: np.random.Generator) -> Preconditioner:
    """Estimate P. If M's rank is too low for q directions, fewer are damped."""
    sample = _subsample(x, max(_SPECTRUM_SAMPLE, 4 * q), rng)
    with serial_blas():
        values, vectors = np.linalg.eigh(features.gram(sample) / len(sample))
    values, vectors = np.maximum(values[::-1], 0), vectors[:, ::-1]
    q = min(q, max(int(np.sum(values > _NOISE * values[0])) - 1, 0))
    mixtures = (vectors[:, :q] / np.sqrt(len(sample) * values[:q])).T.astype(np.float32)
    parts = parallel_map(lambda pieces: mixtures @ features.columns(sample, pieces), features.column_blocks())
    return Preconditioner(values, np.hstack(parts)[:, : features.count], 1 - values[q] / values[:q])


def safe_rate(
    features: FeatureMap, x: Array, batch: int, damped: Preconditioner | None, rng: np.random.Generator
) -> float:
    """Half the rate at which SGD on the square loss would diverge.

    The sample is a fresh one: P flattens the spectrum of the sample that it was fitted on better than that of the data.
    """
    sample = _subsample(x, min(max(_RATE_SAMPLE, batch), _SPECTRUM_SAMPLE), rng)
    gram = features.gram(sample)
    with serial_blas():
        if damped and len(damped.damping):
            along = features.scores(sample, [damped.directions])[0].astype(np.float64)
            gram -= (along * damped.damping) @ along.T
        norms = np.diag(gram)
        if norms.sum() <= 0:  # every feature is zero, so no rate has any effect
            return 1.0
        beta = norms @ norms / norms.sum()
        # A batch's largest eigenvalue is about β + (b − 1) λ₁, and the sample is just a larger batch.
        top = max(np.linalg.eigvalsh(gram)[-1] - beta, 0) / max(len(sample) - 1, 1)
        return float(1 / max(beta, batch * top))
