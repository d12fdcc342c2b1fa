"""Mask and label images: from whatever a drawing or annotation tool saved to one number a label."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbpstudio.images.channels import luma
from lbpstudio.images.files import file_state
from lbpstudio.images.pages import Unsuitable
from lbpstudio.images.readers import open_image
from lbpstudio.images.reading import read_with_alpha
from lbpstudio.images.soft_edges import distinct, hardened, without_fringe
from lbpstudio.images.source import RGB, ImageSource
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.cache import cached

MAX_LABELS = 256
_PAST_GREYS = 2**24  # added to a color or index whose usual value would be 0 or another label's


class Labels(NamedTuple):
    values: Array  # 0 where nothing is painted
    grey: Array  # the brightness that the file shows

    @property
    def nbytes(self) -> int:
        return self.values.nbytes + (0 if self.grey is self.values else self.grey.nbytes)


def read_labels(path: Path) -> Labels:
    """A label is its grey value, its palette index or its color's luma, as long as that tells it from the others.

    Black, transparency, index 0 and the white paper under colored paint are unpainted. Anti-aliased edges and JPEG
    noise go to the nearest label.
    """

    def read() -> Labels:
        with open_image(path, None) as source:
            return labels_of(source)

    return cached(lambda: ("labels", file_state(path)), read, pixels=True)


def label_values(path: Path) -> list[float]:
    """The value of each label, for `Labelled`. An empty image, or one with too many values, is an error."""
    values = [value for value in distinct(read_labels(Path(path)).values).tolist() if value]
    if not 0 < len(values) <= MAX_LABELS:
        raise ValueError(f"{path} has {len(values):,} nonzero values. A mask or label image has 1 to {MAX_LABELS}.")
    return values


def labels_of(source: ImageSource) -> Labels:
    values, alpha = read_with_alpha(source)
    if values.dtype.kind not in "buif":
        raise Unsuitable(f"a mask must hold real numbers, not {values.dtype}.")
    if values.shape[2] > 1 and source.channel_names[:3] != RGB:
        raise Unsuitable(f"a mask is grey or RGB, but it has {values.shape[2]} unrelated channels.")
    if values.dtype.kind == "f":
        values = np.nan_to_num(values, posinf=0, neginf=0)
    opaque = None
    if alpha is not None and not alpha.any() and (values == values[0, 0]).all():  # an empty layer
        opaque = alpha != 0
    elif alpha is not None and alpha.min() < alpha.max():
        opaque = hardened(alpha[..., None])[..., 0] != 0
    if source.palette is not None:
        labels, grey = _from_palette(source, opaque)
    else:
        grey = luma(values) if values.shape[2] > 1 else values[..., 0]
        is_grey = values.shape[2] == 1 or bool((values[..., :3] == values[..., :1]).all())
        values = values[..., :1] if is_grey else values[..., :3]
        values = hardened(
            values if alpha is None or opaque is None else without_fringe(values, alpha, opaque), source.is_lossy
        )
        labels = values[..., 0] if is_grey else _from_colors(values, opaque is None)
        if opaque is not None and not opaque.all():
            # Black is paint, unless it is the ground that the other labels were painted on.
            is_black = opaque & (labels == 0)
            if is_black.any() and (opaque.mean() < 0.5 or not labels[opaque].any()):
                labels = np.where(is_black, np.int64(_PAST_GREYS), labels)
    return Labels(labels if opaque is None else labels * opaque, grey)


def _from_palette(source: ImageSource, opaque: Array | None) -> tuple[Array, Array]:
    assert source.palette is not None
    indices, greys = source.read_indices(), luma(source.palette.colors[None])[0]
    grey = greys[indices]
    is_black, used = np.asarray(~source.palette.colors.any(axis=1)), distinct(indices)
    if len(used) > 2 and (source.palette.colors[used] == greys[used, None]).all():  # a grey mask, saved with a palette
        hard = hardened(grey[..., None])[..., 0]
        if (hard != grey).any() and opaque is None:
            return hard, grey
    # Tools that shrink files reorder the palette, so black is the background unless index 0 surrounds the picture.
    border = _border(indices)
    if opaque is not None:
        unpainted = np.zeros_like(is_black)
    elif is_black[0] or not is_black[used].any() or np.mean(border == 0) > max(0.5, is_black[border].mean()):
        unpainted = np.arange(len(greys)) == 0
    else:
        unpainted = is_black
    table = np.zeros(len(greys), np.int32)
    table[used] = _kept_apart(used, used, greys[used])
    table[unpainted] = 0
    return table[indices], grey


def _from_colors(rgb: Array, may_be_on_paper: bool) -> Array:
    if rgb.dtype.kind == "f":
        rgb = np.rint(rgb * (255 if rgb.max() <= 1 else 1))
    base = 256 if rgb.max() < 256 else 65536
    codes = rgb[..., 0].astype(np.int64)
    for channel in (1, 2):
        codes *= base
        codes += rgb[..., channel].astype(np.int64)
    used = distinct(codes)
    colors = np.stack(np.unravel_index(used, (base,) * 3), axis=1)
    greys = luma(colors[None])[0]
    table = _kept_apart(greys, used, greys)
    is_white = colors.min(axis=1) >= base * 0.97
    if used[0] == 0:
        table[0] = 0
    elif may_be_on_paper and np.isin(_border(codes), used[is_white]).mean() > 0.5:
        table[is_white] = 0
    return np.asarray(table.astype(np.min_scalar_type(table.max()))[np.searchsorted(used, codes)])


def _kept_apart(preferred: Array, codes: Array, greys: Array) -> Array:
    """Each label's preferred value, unless that is 0 or another label's grey, by which `Labelled` also finds it."""
    ordered = np.sort(greys)
    others = np.searchsorted(ordered, preferred, "right") - np.searchsorted(ordered, preferred) - (preferred == greys)
    return np.where((others > 0) | (preferred == 0), _PAST_GREYS + codes.astype(np.int64), preferred)


def _border(values: Array) -> Array:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])
