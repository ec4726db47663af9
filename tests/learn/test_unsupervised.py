import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize
from sklearn import cluster, decomposition

import hwlab
from hwlab import threads


@pytest.mark.parametrize("center", [False, True])
def test_pca_matches_scikit_learn(center):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(5000, 12)) @ rng.normal(size=(12, 12)) + 3
    ours = hwlab.PCA(5, center=center).fit(x)
    theirs = (
        decomposition.PCA(5) if center else decomposition.TruncatedSVD(5, algorithm="arpack", random_state=0)
    ).fit(x)
    assert ours.components_ == pytest.approx(theirs.components_)
    assert ours.eigenvalues_ == pytest.approx(theirs.singular_values_**2 / len(x))
    assert ours.inverse_transform(ours.transform(x)) == pytest.approx(theirs.inverse_transform(theirs.transform(x)))


def test_the_eigenvalues_of_mnist():
    model = hwlab.PCA().fit(hwlab.load_mnist().x_train)
    expected = [38.09107, 4.390131, 1.246015, 0.3643273, 0.1703472, 87.81002]
    assert [*model.eigenvalues_[[0, 1, 9, 29, 49]], model.trace_] == pytest.approx(expected, rel=5e-7)


@given(k=st.integers(1, 45), dimensions=st.integers(1, 7), limit=st.sampled_from([2, 300]), seed=st.integers(0, 99))
def test_kmeans_gives_lloyds_result(k, dimensions, limit, seed):
    x = np.random.default_rng(seed).normal(size=(700, dimensions))
    ours = hwlab.KMeans(k, init=x[:k], max_iter=limit).fit(x)
    theirs = cluster.KMeans(k, init=x[:k], n_init=1, tol=0, max_iter=limit).fit(x)
    assert np.array_equal(ours.labels_, theirs.labels_)
    assert ours.cluster_centers_ == pytest.approx(theirs.cluster_centers_)
    assert (ours.inertia_, ours.n_iter_) == (pytest.approx(theirs.inertia_), theirs.n_iter_)
    assert np.all(np.diff(ours.inertia_history_) <= 0)
    assert np.array_equal(ours.predict(x), ours.labels_)
    assert np.allclose(ours.transform(x), theirs.transform(x), atol=1e-6)


def test_an_empty_cluster_takes_the_farthest_point():
    model = hwlab.KMeans(2, init=[[0], [-100]]).fit([[0], [1], [10]])
    assert model.cluster_centers_.tolist() == [[0.5], [10]]


def test_kmeans_ends_on_fewer_distinct_points_than_clusters():
    model = hwlab.KMeans(3, random_state=0).fit([[1], [1], [1], [2]])
    assert model.inertia_ == 0
    assert model.n_iter_ < 5


def test_kmeans_plus_plus_starts_in_every_far_cluster():
    x = np.repeat(1000 * np.eye(8), 30, axis=0) + np.random.default_rng(0).normal(size=(240, 8))
    assert all(hwlab.KMeans(8, random_state=seed).fit(x).inertia_history_[0] < 1e4 for seed in range(5))


def test_each_centre_takes_its_most_frequent_label():
    model = hwlab.KMeansClassifier(2, random_state=0).fit([[0], [1], [2], [10], [11], [12]], list("aabbcc"))
    assert model.predict([[1], [11]]).tolist() == ["a", "c"]


def test_any_number_of_threads_gives_the_same_bits():
    x, results = np.random.default_rng(0).normal(size=(20000, 30)), set()
    for jobs in (1, 3):
        threads.set_jobs(jobs)
        centres = hwlab.KMeans(20, max_iter=5, random_state=0).fit(x).cluster_centers_
        results.add(hwlab.PCA(5).fit_transform(x).tobytes() + centres.tobytes())
    assert len(results) == 1


def test_the_two_point_svm_matches_a_numerical_solver():
    points, signs = np.array([[1, 0, 0], [1, 2, 2.0]]), np.array([-1, 1])
    constraint = {"type": "ineq", "fun": lambda v: signs * (points @ v[:3] + v[3]) - 1}
    solved = optimize.minimize(lambda v: v[:3] @ v[:3], np.ones(4), constraints=constraint, tol=1e-12)
    w, offset = hwlab.two_point_svm(*points)
    assert [*w, offset] == pytest.approx(solved.x, abs=1e-5)
    assert [*w, offset] == [0, 0.5, 0.5, -1]
