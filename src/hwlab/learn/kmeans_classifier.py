"""Classification by k-means: cluster without the labels, then name each centre after its most frequent class."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hwlab import checks
from hwlab.checks import Array, Progress, Seed
from hwlab.learn.base import Classifier
from hwlab.learn.kmeans import KMeans


class KMeansClassifier(Classifier):
    """
    Args:
        n_clusters, random_state: as for `KMeans`.

    Attributes:
        kmeans_: the fitted `KMeans`.
        cluster_labels_: each centre's class. Of equally frequent classes, the first in sorted order wins.

    >>> KMeansClassifier(2, random_state=0).fit([[0], [1], [9]], ["low", "low", "high"]).predict([[8]]).tolist()
    ['high']
    """

    def __init__(self, n_clusters: int = 8, *, random_state: Seed = None) -> None:
        self.n_clusters, self.random_state = n_clusters, random_state

    def fit(self, X: ArrayLike, y: ArrayLike, *, progress: Progress = None) -> Self:
        self._forget()
        x = checks.matrix(X)
        classes, indices = np.unique(checks.labels(y, len(x)), return_inverse=True)
        self.kmeans_ = KMeans(self.n_clusters, random_state=self.random_state).fit(x, progress=progress)
        self.kmeans_._remember_columns(X, x)
        votes = np.zeros((self.n_clusters, len(classes)), np.int64)
        np.add.at(votes, (self.kmeans_.labels_, indices), 1)
        self.classes_ = classes
        self.cluster_labels_: Array = classes[votes.argmax(axis=1)]
        self._remember_columns(X, x)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the class of each example's nearest centre."""
        x = self._checked(X)
        return self.cluster_labels_[self.kmeans_.predict(x)]
