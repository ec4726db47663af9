"""The contract that every estimator keeps."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import hwlab

CLASSIFIERS = [
    hwlab.Perceptron(epochs=5, average=True),
    hwlab.Winnow(),
    hwlab.AdaGrad(epochs=5),
    hwlab.RandomFeatureClassifier(300, random_state=0),
    hwlab.KMeansClassifier(4, random_state=0),
]
ESTIMATORS = [*CLASSIFIERS, hwlab.PCA(2), hwlab.KMeans(3, random_state=0)]
EXPECTED_FAILURES = {"check_estimators_unfitted": "it demands scikit-learn's own NotFittedError class"}
Y, X = hwlab.gen(3, 5, 8, 80, random_state=0)
each = pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)


def output(model):
    return model.transform(X) if hasattr(model, "transform") else model.predict(X)


@each
@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit", "ignore:Skipping check")
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, expected_failed_checks=EXPECTED_FAILURES, on_fail=None)
    assert {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 30


@each
def test_any_container_dtype_or_order_gives_the_same_model(estimator):
    expected = output(clone(estimator).fit(X, Y))
    forms = [
        X.tolist(),
        pd.DataFrame(X),
        pd.DataFrame(X).astype("Int64"),
        np.asfortranarray(X),
        np.repeat(X, 2, 1)[:, ::2],
    ]
    for x in forms + [X.astype(kind) for kind in (bool, np.uint8, np.int64, np.float16, np.float32, ">f8")]:
        assert output(pickle.loads(pickle.dumps(clone(estimator).fit(x, Y)))) == pytest.approx(expected)


@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=repr)
@pytest.mark.parametrize("names", [(0, 1), (False, True), ("no", "yes")])
def test_labels_of_any_kind(estimator, names):
    def named(signs):
        return [names[int(sign > 0)] for sign in signs]

    predicted = clone(estimator).fit(X, pd.Series(named(Y))).predict(X)
    assert predicted.tolist() == named(clone(estimator).fit(X, Y).predict(X))


@each
@pytest.mark.parametrize(
    ("x", "message"),
    [
        (np.where(np.arange(8) == 3, np.nan, X), r"X\[0, 3\] is nan"),
        (pd.DataFrame(X).astype("Int64").mask(X > 0), "NaN"),
        (X[:, 0], r"got shape \(80,\)"),
        (X[:0], "empty"),
        ([[1, 2], [3]], "rectangular"),
        (X.astype(str), "must hold numbers"),
    ],
)
def test_bad_input_is_refused(estimator, x, message):
    with pytest.raises(ValueError, match=message):
        clone(estimator).fit(x, Y)


@each
def test_use_before_fit_is_refused(estimator):
    with pytest.raises(ValueError, match="not fitted"):
        output(clone(estimator))


@pytest.mark.parametrize(
    ("make", "name", "value"),
    [
        (hwlab.Perceptron, "learning_rate", 0),
        (hwlab.Perceptron, "margin", -1),
        (hwlab.Perceptron, "epochs", 1.5),
        (hwlab.Winnow, "alpha", 1),
        (hwlab.AdaGrad, "stop_after", 0),
        (hwlab.AdaGrad, "learning_rate", float("nan")),
        (hwlab.PCA, "n_components", 9),
        (hwlab.KMeans, "n_clusters", 81),
        (hwlab.KMeans, "init", "best"),
        (hwlab.KMeansClassifier, "random_state", -1),
        (hwlab.RandomFeatureClassifier, "features", "tanh"),
        (hwlab.RandomFeatureClassifier, "bandwidth", "wide"),
        (hwlab.RandomFeatureClassifier, "precondition", 60000),
    ],
)
def test_an_impossible_parameter_is_refused_by_name_and_value(make, name, value):
    with pytest.raises(ValueError, match=f"{name}.*got '?{value}"):
        make(**{name: value}).fit(X, Y)


def test_pipelines_and_searches():
    y, x = hwlab.gen(3, 5, 8, 600, random_state=0)
    pipeline = make_pipeline(hwlab.PCA(8), hwlab.RandomFeatureClassifier(300, random_state=0))
    assert cross_val_score(pipeline, x, y, cv=3).min() > 0.9
    assert GridSearchCV(hwlab.Winnow(), {"alpha": [1.0001, 1.1]}, cv=3).fit(x, y).best_params_ == {"alpha": 1.1}


def test_importing_hwlab_loads_nothing_heavy_and_using_it_needs_no_scikit_learn():
    code = (
        "import sys, hwlab; assert not {'numba', 'matplotlib', 'weasyprint'} & set(sys.modules);"
        "[getattr(hwlab, name) for name in hwlab.__all__]; assert 'sklearn' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
