"""hwlab: literate reports that cannot go stale, and the learners of two machine-learning assignments.

The names in `__all__` are the public interface; every other module is private. They load on first use, so
`import hwlab` costs next to nothing.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

__version__ = "2.0.0"

_HOMES = {
    "AdaGrad": "hwlab.learn.adagrad",
    "KMeans": "hwlab.learn.kmeans",
    "KMeansClassifier": "hwlab.learn.kmeans_classifier",
    "PCA": "hwlab.learn.pca",
    "Perceptron": "hwlab.learn.perceptron",
    "RandomFeatureClassifier": "hwlab.learn.random_features",
    "Winnow": "hwlab.learn.winnow",
    "gen": "hwlab.datasets.threshold",
    "load_mnist": "hwlab.datasets.mnist",
    "parallel_map": "hwlab.threads",
    "results": "hwlab.steps.results",
    "step": "hwlab.steps.decorator",
    "step_seed": "hwlab.steps.decorator",
    "tune": "hwlab.learn.tuning",
    "two_point_svm": "hwlab.learn.svm",
}

__all__ = [
    "PCA",
    "AdaGrad",
    "KMeans",
    "KMeansClassifier",
    "Perceptron",
    "RandomFeatureClassifier",
    "Winnow",
    "gen",
    "load_mnist",
    "parallel_map",
    "plots",
    "results",
    "step",
    "step_seed",
    "tune",
    "two_point_svm",
]

if TYPE_CHECKING:
    from hwlab import plots
    from hwlab.datasets.mnist import load_mnist
    from hwlab.datasets.threshold import gen
    from hwlab.learn.adagrad import AdaGrad
    from hwlab.learn.kmeans import KMeans
    from hwlab.learn.kmeans_classifier import KMeansClassifier
    from hwlab.learn.pca import PCA
    from hwlab.learn.perceptron import Perceptron
    from hwlab.learn.random_features import RandomFeatureClassifier
    from hwlab.learn.svm import two_point_svm
    from hwlab.learn.tuning import tune
    from hwlab.learn.winnow import Winnow
    from hwlab.steps.decorator import step, step_seed
    from hwlab.steps.results import results
    from hwlab.threads import parallel_map
else:

    def __getattr__(name: str) -> object:
        if name == "plots":
            return _import_module("hwlab.plots")
        if name in _HOMES:
            return getattr(_import_module(_HOMES[name]), name)
        raise AttributeError(f"module 'hwlab' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
