"""NumPy files: rows × columns, with a last axis of 3 or 4 for color. Any further axes come first and are pages."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from lbpstudio.images.pages import Unsuitable, choose_page
from lbpstudio.images.source import NAMES_BY_COUNT, ImageSource


@contextmanager
def open_npy(path: Path, page: int | None, start: bytes) -> Iterator[ImageSource]:
    stack = np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    if stack.ndim < 2 or not stack.size or stack.dtype.kind not in "buif":
        raise Unsuitable(f"it holds {stack.dtype} of shape {stack.shape}, which is not an image.")
    stack = stack if stack.ndim > 2 and stack.shape[-1] in (1, 3, 4) else stack[..., None]
    outer, names = stack.shape[:-3], NAMES_BY_COUNT[stack.shape[-1]]
    values = stack[None][np.unravel_index(choose_page(page, math.prod(outer)), (1, *outer))]
    yield ImageSource(
        stack.shape,
        stack.dtype,
        names,
        values.copy,
        "Q" * len(outer) + "YXC",
        decode_pages=lambda indices: stack[None][np.unravel_index(indices, (1, *outer))],
    )
