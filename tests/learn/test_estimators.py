"""The contract that every estimator keeps."""

import importlib
import pickle
import subprocess
import sys

import numba
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import hwlab
from hwlab.kernels.jit import kernel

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
    results = estimator_checks.check_estimator(estimator, expected_failed_checks=EXPECTED_FAILURES, on_fail=None)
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
        (np.ma.masked_array(X, np.arange(X.size) == 10), r"X\[1, 2\] is masked"),
        (np.where(np.arange(8) == 3, -1e160, X), r"X\[0, 3\] is -1e\+160.*overflow"),
    ],
)
def test_bad_input_is_refused(estimator, x, message):
    with pytest.raises(ValueError, match=message):
        clone(estimator).fit(x, Y)


@pytest.mark.parametrize(("features", "size"), [("relu", 1e20), ("fourier", 1e40)])
def test_random_features_refuse_what_overflows_float32(features, size):
    model = hwlab.RandomFeatureClassifier(50, features=features, random_state=0)
    with pytest.raises(ValueError, match="overflow"):
        model.fit(X * size, Y)
    with pytest.raises(ValueError, match="overflow"):
        model.fit(X, Y).predict(X * size)


@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=repr)
def test_labels_that_cannot_be_compared_are_refused(estimator):
    with pytest.raises(ValueError, match=r"y holds text.* the classes are numbers"):
        clone(estimator).fit(X, Y).score(X, Y.astype(str))
    with pytest.raises(ValueError, match=r"y holds numbers.* the classes are text"):
        clone(estimator).fit(X, pd.Series(Y.astype(str))).score(X, Y)
    with pytest.raises(ValueError, match=r"y\[5\] is masked"):
        clone(estimator).fit(X, np.ma.masked_array(Y, np.arange(80) == 5))


@each
def test_column_names_are_checked(estimator):
    estimator_checks.check_dataframe_column_names_consistency(type(estimator).__name__, estimator)
    frame = pd.DataFrame(X, columns=list("abcdefgh"))
    model = clone(estimator).fit(frame, Y)
    assert np.array_equal(output(model), output(clone(estimator).fit(X, Y)))
    assert not hasattr(model.fit(X, Y), "feature_names_in_")


def test_columns_are_checked_wherever_a_frame_can_come_in():
    frame = pd.DataFrame(X, columns=[*"abcdefg", 0])
    turned, pca = frame.iloc[:, ::-1], hwlab.PCA(2).set_output(transform="pandas").fit(frame)
    for call in (
        lambda: pca.transform(turned),
        lambda: pca.inverse_transform(pca.transform(frame).iloc[:, ::-1]),
        lambda: hwlab.KMeans(2, init=turned[:2]).fit(frame),
        lambda: hwlab.KMeansClassifier(2).fit(frame, Y).kmeans_.transform(turned),
    ):
        with pytest.raises(ValueError, match="same order"):
            call()


@pytest.mark.parametrize(("features", "x"), [("fourier", X + 1e8), ("relu", X * 1e-25)], ids=["far", "tiny"])
def test_random_features_refuse_examples_that_float32_cannot_tell_apart(features, x):
    with pytest.raises(ValueError, match="centre and scale"):
        hwlab.RandomFeatureClassifier(50, features=features).fit(x, Y)


def test_the_columns_of_eval_sets_are_checked():
    frame = pd.DataFrame(X, columns=list("abcdefgh"))
    with pytest.raises(ValueError, match="same order"):
        hwlab.RandomFeatureClassifier(50).fit(frame, Y, eval_sets={"turned": (frame.iloc[:, ::-1], Y)})


@pytest.mark.parametrize("transformer", ESTIMATORS[-2:], ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_output_transform_pandas,
    ],
)
def test_transformers_name_their_output(transformer, check):
    check(type(transformer).__name__, transformer)


def test_a_cloned_pipeline_keeps_giving_frames():
    pipeline = make_pipeline(hwlab.PCA(3), hwlab.KMeans(2, random_state=0)).set_output(transform="pandas")
    result = clone(pipeline).fit_transform(pd.DataFrame(X, index=range(100, 180)))
    assert (result.columns.tolist(), result.index[0]) == (["kmeans0", "kmeans1"], 100)


def test_a_kernel_compiles_where_no_cache_can_be_written(tmp_path, monkeypatch):
    """A file where each folder should be stops even a user who may write anywhere."""
    (tmp_path / "uncached.py").write_text("def twice(x):\n    return 2 * x\n")
    (tmp_path / "__pycache__").touch()
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "__pycache__"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.syspath_prepend(tmp_path)
    assert kernel(importlib.import_module("uncached").twice)(21) == 42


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
