"""MNIST, and sets of the same shape, in the forms that people have them."""

import csv
import math
import os
import re
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hwlab.checks import Array
from hwlab.datasets.idx import read_idx, read_up_to, refuse_web_page
from hwlab.resources import BUNDLE

PIXELS = 28 * 28
Split = tuple[Array, Array]


@dataclass(frozen=True)
class Digits:
    """Images as float32 rows of 784 pixels from 0 to 1, and their labels as int64."""

    x_train: Array
    y_train: Array
    x_test: Array
    y_test: Array


def load_mnist(path: str | os.PathLike[str] | None = None) -> Digits:
    """Load the MNIST that ships with hwlab, or the data at `path`. Nothing is ever downloaded.

    `path` is a folder with the four IDX files (gzipped or not, directly or in torchvision's `MNIST/raw`), Keras's
    `mnist.npz` or its folder, or a folder with `mnist_train.csv` and `mnist_test.csv`. IDX files are checked against a
    `SHA256SUMS` beside them, if there is one. A faulty file raises a ValueError that names it and the cause.

    >>> load_mnist().x_train.shape
    (60000, 784)
    """
    where = BUNDLE / "data" / "mnist" if path is None else Path(path).expanduser()
    if not where.exists():
        raise FileNotFoundError(f"{where}: there is no such file or folder")
    (x_train, y_train), (x_test, y_test) = _read(where)
    if len(x_train) < len(x_test):
        raise ValueError(
            f"{where}: the training files hold {len(x_train):,} images and the test files {len(x_test):,}; "
            "are they swapped, or is one cut off?"
        )
    scale = np.float32(255)
    return Digits(x_train / scale, y_train, x_test / scale, y_test)


def _read(where: Path) -> tuple[Split, Split]:
    if where.is_file():
        if where.suffix.lower() == ".npz":
            return _read_npz(where)
        raise ValueError(f"{where}: give an .npz file, or the folder that holds the IDX or CSV files")
    readers: dict[str, Callable[[Path], tuple[Split, Split]]] = {
        r".*idx\d-ubyte.*": lambda folder: (_idx_split(folder, "train"), _idx_split(folder, "t10k")),
        r".*\.npz": lambda folder: _read_npz(_find(folder, r".*\.npz", "mnist.npz")),
        r".*\.csv": lambda folder: (_csv_split(folder, "train"), _csv_split(folder, "test")),
    }
    for pattern, read in readers.items():
        for folder in (where, where / "raw", where / "MNIST" / "raw", where / "FashionMNIST" / "raw"):
            if _matches(folder, pattern):
                return read(folder)
    raise FileNotFoundError(f"{where}: found no IDX files, mnist.npz, or mnist_train.csv and mnist_test.csv")


def _matches(folder: Path, pattern: str) -> list[Path]:
    named = (path for path in folder.glob("[!.]*") if re.fullmatch(pattern, path.name, re.IGNORECASE))
    return sorted(path for path in named if path.is_file())


def _find(folder: Path, pattern: str, usual_name: str) -> Path:
    if not (found := _matches(folder, pattern)):
        raise FileNotFoundError(f"{folder / usual_name}: the file is missing")
    usual = [path for path in found if path.name == usual_name]
    if not usual and len({path.name.removesuffix(".gz").replace(".idx", "-idx") for path in found}) > 1:
        raise ValueError(f"{folder}: {found[0].name} and {found[1].name} could both be {usual_name}; keep one")
    return (usual or found)[0]


def _split(images: Array, labels: Array, images_from: object, labels_from: object) -> Split:
    if images.shape[1:] not in ((28, 28), (PIXELS,), (28, 28, 1)) or not len(images):
        raise ValueError(f"{images_from}: expected images of 28 × 28 pixels, got an array of shape {images.shape}")
    if labels.shape != (len(images),):
        raise ValueError(
            f"{labels_from}: it holds {labels.size:,} labels, but {images_from} holds {len(images):,} images"
        )
    for values, top, kind, source in ((images, 255, "pixel", images_from), (labels, 9, "label", labels_from)):
        wrong = values > top if values.dtype == np.uint8 else (values < 0) | (values > top) | (values != values.round())
        if wrong.any():
            raise ValueError(
                f"{source}: example {np.argwhere(wrong)[0, 0] + 1} has the {kind} {values[wrong][0]:g}; "
                f"expected whole numbers from 0 to {top}"
            )
    return np.ascontiguousarray(images.reshape(-1, PIXELS), np.uint8), labels.astype(np.int64)


def _idx_split(folder: Path, prefix: str) -> Split:
    sums = folder / "SHA256SUMS"
    listed = re.findall(r"(?m)^(\w{64}) [ *](\S+)", sums.read_text("utf-8-sig")) if sums.exists() else []
    checksums = {name: checksum for checksum, name in listed}
    arrays, paths = [], []
    for kind, dimensions in (("images", 3), ("labels", 1)):
        name = f"{prefix}-{kind}-idx{dimensions}-ubyte"
        paths.append(_find(folder, rf"{prefix}-{kind}[-.]idx{dimensions}-ubyte(\.gz)?", name))
        arrays.append(read_idx(paths[-1], dimensions, checksums.get(name)))
    return _split(arrays[0], arrays[1], paths[0], paths[1])


def _read_npz(path: Path) -> tuple[Split, Split]:
    def array(archive: zipfile.ZipFile, name: str) -> Array:
        if f"{name}.npy" not in archive.namelist():
            raise ValueError(f"it has no array {name}")
        with archive.open(f"{name}.npy") as member:
            old = np.lib.format.read_magic(member) == (1, 0)
            header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
            shape, fortran, dtype = header(member)
            if dtype.kind not in "iuf":
                raise ValueError(f"{name} holds {dtype}, not numbers")
            data = read_up_to(member, size := math.prod(shape) * dtype.itemsize)  # type: ignore[arg-type]
        if len(data) < size:
            raise ValueError(f"the header of {name} promises {size:,} bytes, but it holds {len(data):,}")
        return np.frombuffer(data, dtype).reshape(shape, order="F" if fortran else "C")

    with path.open("rb") as file:
        refuse_web_page(path, file.read(16))
    try:
        with zipfile.ZipFile(path) as archive:
            arrays = {name: array(archive, name) for name in ("x_train", "y_train", "x_test", "y_test")}
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise ValueError(f"{path}: the file is cut off or damaged ({error}); download it again") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    train, test = (
        _split(arrays[f"x_{part}"], arrays[f"y_{part}"], f"{path} (x_{part})", f"{path} (y_{part})")
        for part in ("train", "test")
    )
    return train, test


def _csv_split(folder: Path, part: str) -> Split:
    """Rows of a label and 784 pixels. A header is optional, and may put the column "label" anywhere."""
    path = _find(folder, rf".*{part}\.csv", f"mnist_{part}.csv")
    with path.open("rb") as raw:
        refuse_web_page(path, raw.read(16))
    rows: list[Array] = []
    label_at, first = 0, True
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            for cells in (reader := csv.reader(file, skipinitialspace=True)):
                if not any(cell.strip() for cell in cells):
                    continue
                if len(cells) != PIXELS + 1:
                    raise ValueError(f"expected a label and {PIXELS} pixels between commas, got {len(cells)} values")
                names = [cell.strip().lower() for cell in cells] if first else []
                if "label" in names or "class" in names:
                    label_at = names.index("label" if "label" in names else "class")
                elif not (first and _is_header(names)):
                    rows.append(np.array(cells, np.float32))
                first = False
    except UnicodeDecodeError:
        raise ValueError(f"{path}: the file is not UTF-8 text; save it as CSV UTF-8") from None
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}:{reader.line_num}: {error}") from None
    if not rows:
        raise ValueError(f"{path}: the file holds no examples")
    table = np.stack(rows)
    return _split(np.delete(table, label_at, axis=1), table[:, label_at], path, path)


def _is_header(cells: list[str]) -> bool:
    """Names, or the column numbers that pandas writes for want of names."""
    named = not any(re.fullmatch(r"[-+.e\d]+", cell) for cell in cells[1:])
    return named or cells == [str(column) for column in range(PIXELS + 1)]
