"""Straightening and shifting images, each a row of 28 × 28 pixels."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

SIDE = 28
AT_ONCE = 500  # images, so that the work stays in the cache


def lean(images: Any) -> tuple[Any, Any, Any]:
    """The mean row and mean column of each image's ink, and the slope of its column against its row."""
    ink, at = images.reshape(-1, SIDE, SIDE), np.arange(SIDE, dtype=np.float32)
    by_row, columns_by_row = ink.sum(axis=2, dtype=np.float64), np.einsum("nrc,c->nr", ink, at)
    total = np.maximum(by_row.sum(axis=1), 1e-9)
    row, column = np.sum(by_row * at, axis=1) / total, columns_by_row.sum(axis=1) / total
    heights = at - row[:, None]
    slope = np.sum(heights * columns_by_row, axis=1) / np.maximum(np.sum(heights**2 * by_row, axis=1), 1e-9)
    return row, column, slope


def deskew(images: Any) -> Any:
    """Slide each row of pixels sideways, so that the slope becomes 0 and the mean column is the middle one."""
    result = np.empty_like(images)
    for start in range(0, len(images), AT_ONCE):
        some = images[start : start + AT_ONCE]
        row, column, slope = (values[:, None] for values in lean(some))
        slide = np.clip(slope * (np.arange(SIDE) - row) + column - (SIDE - 1) / 2, -SIDE, SIDE).ravel()
        whole, part = np.divmod(slide, 1)
        # Each new pixel lies between two old ones. Beyond the frame there is no ink.
        windows = sliding_window_view(np.pad(some.reshape(-1, SIDE), ((0, 0), (SIDE, SIDE + 1))), SIDE + 1, axis=1)
        old = windows[np.arange(len(slide)), SIDE + whole.astype(int)]
        result[start : start + AT_ONCE] = (old[:, :-1] + part[:, None] * np.diff(old)).reshape(some.shape)
    return result


def shift(images: Any, down: int, right: int) -> Any:
    """Move the images by at most one pixel each way."""
    framed = np.pad(images.reshape(-1, SIDE, SIDE), ((0, 0), (1, 1), (1, 1)))
    return framed[:, 1 - down : 1 - down + SIDE, 1 - right : 1 - right + SIDE].reshape(images.shape)
