import gzip
import io
import struct
import tracemalloc
import zipfile

import numpy as np
import pytest
from scipy import stats

import hwlab


def test_clean_examples_have_the_stated_distribution():
    y, x = hwlab.gen(4, 12, 30, 20000, random_state=0)
    assert y.sum() == 0
    assert np.array_equal(x[:, :12].sum(axis=1), np.where(y > 0, 4, 2))
    pairs = np.unique(x[y < 0, :12], axis=0, return_counts=True)[1]
    assert len(pairs) == 66
    assert stats.chisquare(pairs).pvalue > 0.001
    assert stats.chisquare(x[y > 0, :12].sum(axis=0)).pvalue > 0.001
    assert np.abs(x[:, 12:].mean(axis=0) - 0.5).max() < 0.015
    assert np.abs(np.corrcoef(x[:, 12:].T, y) - np.eye(19)).max() < 0.03
    assert np.mean(y[1:] == y[:-1]) == pytest.approx(0.5, abs=0.015)


def test_noise_flips_labels_and_every_attribute_after_labelling():
    (y, x), (noisy_y, noisy_x) = (hwlab.gen(10, 50, 100, 40000, noise, random_state=0) for noise in (False, True))
    assert np.mean(y != noisy_y) == pytest.approx(0.05, abs=0.004)
    for half in np.split(x != noisy_x, 2, axis=1):
        assert half.mean() == pytest.approx(0.001, abs=0.0001)


@pytest.mark.parametrize(
    ("arguments", "message"), [((1, 5, 9, 10), "l must"), ((6, 5, 9, 10), "l=6, m=5"), ((2, 5, 9, 0), "count")]
)
def test_impossible_concepts_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        hwlab.gen(*arguments)


RNG = np.random.default_rng(0)
SETS = {
    part: (RNG.integers(256, size=(n, 28, 28), dtype=np.uint8), RNG.integers(10, size=n, dtype=np.uint8))
    for part, n in (("train", 7), ("test", 3))
}
IMAGES, LABELS = "train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz"


def idx(array, shape=None):
    return bytes([0, 0, 8, array.ndim]) + struct.pack(f">{array.ndim}I", *(shape or array.shape)) + array.tobytes()


def write_idx(folder, separator="-", suffix=".gz", pack=gzip.compress):
    folder.mkdir(parents=True, exist_ok=True)
    for prefix, arrays in zip(("train", "t10k"), SETS.values(), strict=True):
        for kind, array in zip(("images", "labels"), arrays, strict=True):
            (folder / f"{prefix}-{kind}{separator}idx{array.ndim}-ubyte{suffix}").write_bytes(pack(idx(array)))


def write_csv(folder, header="", start="", newline="\n"):
    for part, (images, labels) in SETS.items():
        rows = [",".join(map(str, [label, *image.flat])) for image, label in zip(images, labels, strict=True)]
        (folder / f"mnist_{part}.csv").write_bytes(
            (start + newline.join([header] * bool(header) + rows + [""])).encode()
        )


def write_npz(folder):
    np.savez_compressed(
        folder / "mnist.npz", **{f"{v}_{part}": SETS[part][at] for part in SETS for at, v in enumerate("xy")}
    )
    return folder / "mnist.npz"


@pytest.mark.parametrize(
    "write",
    [
        write_idx,
        lambda folder: write_idx(folder, ".", "", bytes),
        lambda folder: write_idx(folder, pack=bytes),
        lambda folder: write_idx(folder, suffix=""),
        lambda folder: write_idx(folder / "MNIST" / "raw") or write_idx(folder / "MNIST" / "raw", "-", "", bytes),
        write_npz,
        lambda folder: write_npz(folder).parent,
        write_csv,
        lambda folder: write_csv(folder, "label," + ",".join(f"1x{n}" for n in range(784)), "\ufeff", "\r\n"),
        lambda folder: write_csv(folder, "", "\ufeff", "\r\n"),
    ],
)
def test_every_form_gives_the_same_digits(tmp_path, write):
    data = hwlab.load_mnist(write(tmp_path) or tmp_path)
    for part, (images, labels) in SETS.items():
        assert np.array_equal(getattr(data, f"x_{part}"), images.reshape(-1, 784) / np.float32(255))
        assert np.array_equal(getattr(data, f"y_{part}"), labels)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (IMAGES, gzip.compress(idx(SETS["train"][0]))[:900], "cut off"),
        (IMAGES, b"<!DOCTYPE html><html>Not found</html>", "web page"),
        (IMAGES, b"", "empty"),
        (IMAGES, idx(SETS["train"][1]) + bytes(9), "swapped"),
        (LABELS, idx(SETS["train"][0]), "swapped"),
        (LABELS, idx(SETS["test"][1]), "3 labels, but"),
        (LABELS, idx(SETS["train"][1] + 10), "from 0 to 9"),
        (IMAGES, gzip.compress(idx(SETS["train"][0], (2**31, 28, 28))), "promises 2,147,483,648 images"),
        (IMAGES, idx(SETS["train"][0]) + b"x", "holds more"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_gets_one_line_and_no_large_allocation(tmp_path, name, content, cause):
    write_idx(tmp_path)
    (tmp_path / name).write_bytes(content)
    tracemalloc.start()
    with pytest.raises(ValueError, match=f"{name}: .*{cause}") as error:
        hwlab.load_mnist(tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "\n" not in str(error.value)
    assert peak < 20e6


def test_checksums_are_checked(tmp_path):
    write_idx(tmp_path)
    (tmp_path / "SHA256SUMS").write_text(f"{'0' * 64}  train-labels-idx1-ubyte\n")
    with pytest.raises(ValueError, match=f"{LABELS}: .*checksum"):
        hwlab.load_mnist(tmp_path)


def test_faulty_npz_and_csv_files(tmp_path):
    np.lib.format.write_array_header_1_0(
        header := io.BytesIO(), {"descr": "|u1", "fortran_order": False, "shape": (2**40,)}
    )
    with zipfile.ZipFile(tmp_path / "big.npz", "w") as archive:
        archive.writestr("x_train.npy", header.getvalue())
    with pytest.raises(ValueError, match=r"big\.npz: the header of x_train promises"):
        hwlab.load_mnist(tmp_path / "big.npz")
    (tmp_path / "big.npz").unlink()
    write_csv(tmp_path)
    path = tmp_path / "mnist_train.csv"
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(ValueError, match=r"mnist_train\.csv:7: expected a label and 784 pixels"):
        hwlab.load_mnist(tmp_path)
