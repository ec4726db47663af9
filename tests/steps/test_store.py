import datetime as dt
import enum
import os
import threading
from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hwlab
from hwlab.steps.store import codec
from hwlab.steps.store import entries as store
from hwlab.steps.store.compare import difference


def round_trip(value):
    return codec.decode(codec.encode(value)[0])


@dataclass(frozen=True, slots=True)
class Fit:
    slope: float


class Pair(NamedTuple):
    low: int
    high: int


class Colour(enum.IntEnum):
    RED = 1


atoms = st.none() | st.integers() | st.floats() | st.text() | st.binary() | st.booleans() | st.dates() | st.datetimes()


@given(
    st.recursive(
        atoms, lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(atoms, inner), max_leaves=8
    )
)
def test_plain_values_come_back_exactly(value):
    assert repr(round_trip(value)) == repr(value)


@pytest.mark.parametrize(
    "value",
    [
        [Fit(0.1), Pair(1, 2), Colour.RED, {1, 2}, Counter("aab"), Decimal("0.10"), Fraction(1, 3), 1j, range(3)],
        [
            np.float32(0.1),
            np.str_("a"),
            np.bool_(True),
            np.array(3),
            np.array([None, [1]], object),
            np.ma.array([1, 2], mask=[0, 1]),
        ],
        [
            pd.NA,
            pd.NaT,
            pd.Timestamp("2020-01-01 00:00:00.000000001", tz="Europe/Paris"),
            pd.Timedelta(1),
            dt.timedelta(1),
        ],
    ],
)
def test_other_values_keep_their_types(value):
    assert repr(round_trip(value)) == repr(value)


def test_frames_come_back_exactly():
    days = pd.date_range("2020-01-01", periods=3, name="day")
    frame = pd.DataFrame(
        {
            "float": [0.1 + 0.2, np.nan, 1e-320],
            "text": ["a", None, "ü"],
            "objects": pd.Series(["a", "b", "c"], dtype=object),
            "mixed": [1, "a", (2, 3)],
            "gaps": pd.array([2**62 + 1, None, 3], "Int64"),
            "flags": pd.array([True, None, False]),
            "zoned": days.tz_localize("Asia/Tokyo"),
            "bins": pd.cut([1, 5, 9], 2),
            "months": days.to_period("M"),
            7: np.array([1, 2, 3], np.uint8),
        }
    )
    stacked = frame.set_index(["text", "bins"]).set_axis(pd.MultiIndex.from_product([["x", "y"], range(4)]), axis=1)
    for value in (frame, frame.set_axis(days), stacked, frame[["float", "float"]], frame[:0], frame[[]]):
        pd.testing.assert_frame_equal(round_trip(value), value, check_exact=True)
    pd.testing.assert_series_equal(round_trip(frame["bins"]), frame["bins"])


def kept_in_format_1():
    index = pd.MultiIndex.from_product([["a"], [1, 2]], names=["kind", "n"])
    frame = pd.DataFrame(
        {"x": [0.1, np.nan], "n": pd.array([1, None], "Int64"), "c": pd.Categorical(["u", "v"])}, index
    )
    plain = [None, "ü", b"\0", (1, 2.5), {3}, dt.date(2020, 1, 2), Decimal("0.10"), Fit(0.1), Pair(1, 2), Colour.RED]
    return {"plain": plain, "array": np.arange(6, dtype=np.float32).reshape(2, 3), "frame": frame}


def test_an_entry_written_in_format_1_still_opens():
    """Never write tests/stored anew: it stands for what users have."""
    about, payload = store.Store(Path(__file__).with_name("stored")).get("sample")
    found, expected = codec.decode(payload), kept_in_format_1()
    assert about == {"step": "sample"}
    assert found["plain"] == expected["plain"]
    np.testing.assert_array_equal(found["array"], expected["array"], strict=True)
    pd.testing.assert_frame_equal(found["frame"], expected["frame"], check_exact=True)
    assert found["learner"].predict([[1, 0], [0, 1]]).tolist() == ["yes", "no"]


def test_a_view_is_stored_by_its_own_contents():
    base = np.arange(24.0).reshape(4, 6)
    assert codec.encode(base.T[::2]) == codec.encode(base.T[::2].copy())
    assert codec.encode(base[:2]) != codec.encode(base[2:])


def test_fitted_estimators_come_back_working():
    y, x = hwlab.gen(3, 5, 8, 60, random_state=0)
    for model in (
        hwlab.AdaGrad(),
        hwlab.KMeansClassifier(3, random_state=np.random.default_rng(0)),
        hwlab.RandomFeatureClassifier(50),
    ):
        assert np.array_equal(round_trip(model.fit(x, y)).predict(x), model.predict(x))


class Tagged(list):
    pass


class Shifty:
    def __reduce__(self):
        return dict, ()


class Unreadable:
    def __reduce__(self):
        return int, ("no number",)


def odd_values():
    tagged, loop = Tagged([1]), [1]
    tagged.tag = "kept"
    loop.append(loop)
    months = pd.date_range("2020-01-31", periods=3, freq=pd.DateOffset(months=1))
    return [
        defaultdict(list, a=[1]),
        OrderedDict(b=1, a=2),
        deque([1], maxlen=3),
        tagged,
        loop,
        np.arange(4).reshape(2, 2).view(np.matrix),
        np.rec.fromarrays([[1], [2.0]], names="a,b"),
        dt.datetime(2020, 10, 25, 2, 30, fold=1),
        dt.timezone(dt.timedelta(hours=1), "Mine"),
        pd.Series([1, 2, 3], months),
        pd.Series([0, 0, 1], dtype="Sparse[int]"),
        bytearray(b"a"),
        slice(1, 2),
        10**5000,
        np.random.RandomState(1),
    ]


@pytest.mark.parametrize("value", odd_values(), ids=lambda value: type(value).__name__)
def test_a_value_comes_back_as_the_same_type_with_the_same_contents(value):
    back = round_trip([value])[0]
    assert type(back) is type(value) and difference(back, value) is None


def test_the_objects_of_other_libraries_come_back_working():
    datasets, models = pytest.importorskip("sklearn.datasets"), pytest.importorskip("sklearn.linear_model")
    sparse, stats = pytest.importorskip("scipy.sparse"), pytest.importorskip("scipy.stats")
    iris = datasets.load_iris()
    model = models.RidgeClassifier().fit(iris.data, iris.target)
    value = [iris, model, sparse.eye_array(3).tocsr(), stats.ttest_ind([1, 2, 4], [2, 3, 9])]
    back = round_trip(value)
    assert list(map(type, back)) == list(map(type, value)) and difference(back[1:], value[1:]) is None
    assert difference(dict(back[0]), dict(iris)) is None
    assert np.array_equal(back[1].predict(back[0].data), model.predict(iris.data))
    assert back[3].confidence_interval() == value[3].confidence_interval()


def test_a_generator_spawns_the_same_children_and_a_lambda_still_runs():
    generator = np.random.default_rng(3)
    generator.spawn(2)
    assert round_trip(generator).spawn(1)[0].random() == generator.spawn(1)[0].random()
    assert round_trip(defaultdict(lambda: 7))["new"] == 7


@pytest.mark.parametrize(
    ("first", "second"),
    [(1, 1.0), ([1], (1,)), (0.0, -0.0), (np.zeros(2), np.zeros((2, 1))), (Fit(1), Fit(2)), (deque([1]), deque([2]))],
)
def test_values_that_differ_are_told_apart(first, second):
    assert difference({"a": [first]}, {"a": [second]})[0] == "a"


@pytest.mark.parametrize(
    ("value", "message"),
    [(threading.Lock(), "cannot be stored"), (Shifty(), "back as a dict"), (Unreadable(), "cannot read")],
)
def test_what_would_not_come_back_is_refused_when_it_is_stored(value, message):
    with pytest.raises(TypeError, match=message):
        codec.encode([value])


def test_plain_data_never_makes_an_object_of_another_class():
    with pytest.raises(TypeError, match="not a class that results may hold"):
        codec.decode(codec.encode(Fit(1))[0], find_class=lambda *_: Counter)


def test_the_least_recently_used_go_first_and_the_submission_stays(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "LIMIT", 2500)
    kept, (a, b, c, d, e) = store.Store(tmp_path), (letter * 64 for letter in "abcde")
    for age, key in enumerate((a, b, c, d, e)):
        kept.put(key, {}, bytes(1000))
        os.utime(kept.path(key), (age, age))
    kept.touch(b)
    kept.tidy(keep={a})
    assert [key for key in (a, b, c, d, e) if kept.get(key)] == [a, b, e]
