"""scikit-learn's estimator conventions, without depending on scikit-learn."""

import inspect
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hwlab import checks
from hwlab.checks import Array


class NotFittedError(ValueError, AttributeError):
    """An estimator was used before `fit`."""


class Estimator:
    n_features_in_: int

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        """Change some of the constructor's arguments."""
        if unknown := params.keys() - (known := self.get_params()).keys():
            raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)!r}; it has {', '.join(known)}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        shown = [
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name].default)
        ]
        return f"{type(self).__name__}({', '.join(shown)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))

    def _forget(self) -> None:
        """Drop what was learned, so that a fit that fails leaves no mixture of old and new."""
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)

    def _require_fit(self) -> None:
        if not hasattr(self, "n_features_in_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")

    def _checked(self, X: ArrayLike) -> Array:
        """X as a matrix with the columns that `fit` saw."""
        self._require_fit()
        return self._matrix(X, self.n_features_in_)

    def _matrix(self, X: ArrayLike, columns: int, name: str = "X") -> Array:
        x = checks.matrix(X, name)
        if x.shape[1] != columns:
            raise ValueError(
                f"{name} has {x.shape[1]} features, but {type(self).__name__} is expecting {columns} features as input"
            )
        return x


class Classifier(Estimator):
    classes_: Array

    def predict(self, X: ArrayLike) -> Array:
        raise NotImplementedError

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Return the share of the examples that are classified correctly."""
        predicted = self.predict(X)
        return float(np.mean(predicted == checks.labels(y, len(predicted))))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags, tags.target_tags.required = "classifier", ClassifierTags(), True
        return tags
