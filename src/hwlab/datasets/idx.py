"""IDX files of unsigned bytes, gzipped or not."""

import gzip
import hashlib
import io
import math
import struct
import zlib
from pathlib import Path

import numpy as np

from hwlab.checks import Array

_KINDS = {1: "labels", 3: "images"}


def read_up_to(stream: io.BufferedIOBase, size: int) -> bytearray:
    """Read in steps, so that memory follows what the file holds and not what its header promises."""
    data = bytearray()
    while len(data) < size and (more := stream.read(min(size - len(data), 1 << 22))):
        data += more
    return data


def refuse_web_page(path: Path, start: bytes) -> None:
    if start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<"):
        raise ValueError(f"{path}: this is a web page (HTML), not data; download the file again")


def read_idx(path: Path, dimensions: int, checksum: str | None = None) -> Array:
    """Read labels (1 dimension) or images (3). `checksum` is the SHA-256 of the unpacked bytes."""
    with path.open("rb") as raw:
        stream: io.BufferedIOBase = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
        try:
            header = stream.read(4 + 4 * dimensions)
            shape = _shape(path, header, dimensions)
            data = read_up_to(stream, math.prod(shape) + 1)
        except EOFError:
            raise ValueError(f"{path}: the file is cut off (its gzip stream ends early); download it again") from None
        except (gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(f"{path}: the gzip stream is damaged ({error}); download it again") from None
    promise = f"its header promises {shape[0]:,} {_KINDS[dimensions]} in {math.prod(shape):,} bytes"
    if len(data) < math.prod(shape):
        raise ValueError(f"{path}: the file is cut off: {promise}, but it holds {len(data):,}")
    if len(data) > math.prod(shape):
        raise ValueError(f"{path}: {promise}, but it holds more")
    if checksum and hashlib.sha256(header + data).hexdigest() != checksum.lower():
        raise ValueError(f"{path}: the contents do not match their checksum in SHA256SUMS; restore the file")
    return np.frombuffer(data, np.uint8).reshape(shape)


def _shape(path: Path, header: bytes, dimensions: int) -> tuple[int, ...]:
    refuse_web_page(path, header)
    if len(header) < 4 + 4 * dimensions:
        raise ValueError(f"{path}: the file is {'cut off within its header' if header else 'empty'}")
    if header[:3] != b"\0\0\x08" or header[3] not in _KINDS:
        raise ValueError(f"{path}: not an IDX file of MNIST's kind (it starts with {header[:4]!r})")
    if header[3] != dimensions:
        raise ValueError(f"{path}: it holds {_KINDS[header[3]]}, not {_KINDS[dimensions]}; are two files swapped?")
    return struct.unpack(f">{dimensions}I", header[4:])
