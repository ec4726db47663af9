"""scikit-learn's estimator conventions, without depending on scikit-learn."""

import inspect
import sys
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hwlab import checks
from hwlab.checks import Array


class NotFittedError(ValueError, AttributeError):
    """An estimator was used before `fit`."""


class Estimator:
    n_features_in_: int
    feature_names_in_: Array  # only after a fit on a DataFrame whose columns have names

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

    def _remember_columns(self, X: ArrayLike, x: Array) -> None:
        """The last act of a fit."""
        self.n_features_in_ = x.shape[1]
        if names := checks.column_names(X):
            self.feature_names_in_ = np.array(names, object)

    def _largest_input(self) -> float:
        return checks.LARGEST

    def _checked(self, X: ArrayLike) -> Array:
        """X as a matrix with the columns that `fit` saw."""
        self._require_fit()
        checks.require_columns(X, getattr(self, "feature_names_in_", None))
        return self._matrix(X, self.n_features_in_)

    def _matrix(self, X: ArrayLike, columns: int, name: str = "X") -> Array:
        x = checks.matrix(X, name, self._largest_input())
        if x.shape[1] != columns:
            raise ValueError(
                f"{name} has {x.shape[1]} features, but {type(self).__name__} is expecting {columns} features as input"
            )
        return x


class Transformer(Estimator):
    def _transform(self, x: Array) -> Array:
        raise NotImplementedError

    def _output_count(self) -> int:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        raise NotImplementedError

    def transform(self, X: ArrayLike) -> Any:
        """Return the new columns: an array, or a DataFrame after `set_output(transform="pandas")`."""
        result = self._transform(self._checked(X))
        if self._output_kind() != "pandas":
            return result
        import pandas as pd

        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(result, index=index, columns=self.get_feature_names_out())

    def fit_transform(self, X: ArrayLike, y: object = None) -> Any:
        return self.fit(X).transform(X)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Return the names of `transform`'s columns, such as "pca0". `input_features` is only checked."""
        self._require_fit()
        if input_features is not None:
            given = np.asarray(input_features, object)
            if not np.array_equal(given, getattr(self, "feature_names_in_", given)):
                raise ValueError(f"input_features is not equal to feature_names_in_, {self.feature_names_in_.tolist()}")
            if len(given) != self.n_features_in_:
                raise ValueError(f"input_features should have length equal to {self.n_features_in_}, got {len(given)}")
        return np.array([f"{type(self).__name__.lower()}{at}" for at in range(self._output_count())], object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Have `transform` give DataFrames ("pandas") or arrays ("default"). None changes nothing."""
        if transform is not None:
            # Under this name, scikit-learn's `clone` copies it.
            self._sklearn_output_config = {"transform": checks.choice("transform", transform, ("default", "pandas"))}
        return self

    def _output_kind(self) -> str:
        if hasattr(self, "_sklearn_output_config"):
            return self._sklearn_output_config["transform"]
        sklearn = sys.modules.get("sklearn")
        return str(sklearn.get_config().get("transform_output")) if sklearn else "default"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags()
        return tags


class Classifier(Estimator):
    classes_: Array

    def predict(self, X: ArrayLike) -> Array:
        raise NotImplementedError

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Return the share of the examples that are classified correctly."""
        predicted = self.predict(X)
        return float(np.mean(predicted == checks.labels(y, len(predicted), self.classes_)))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags, tags.target_tags.required = "classifier", ClassifierTags(), True
        return tags
