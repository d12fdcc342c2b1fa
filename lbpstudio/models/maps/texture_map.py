"""`TextureMap`: a class for every pixel, with the evidence on a coarser grid."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lbpstudio.runtime.arrays import Array

_PIXELS_AT_ONCE = 1 << 18


@dataclass(frozen=True, eq=False)
class TextureMap:
    """`labels` has the image's shape, with −1 for what was left out. Node i of the others lies at pixel i × `step`."""

    labels: Array  # positions in `classes`
    classes: tuple[str, ...]
    confidence: Array  # the winner's lead over the next class, from 0 to 1
    unlike: Array  # whether the texture there is unlike every class
    step: float
    pixel_size: float | None = None
    downsample: float = 1  # of a slide: how many pixels of its full resolution go into one, along each side

    @property
    def nbytes(self) -> int:
        return self.labels.nbytes + self.confidence.nbytes + self.unlike.nbytes

    def resized(self, shape: tuple[int, ...]) -> "TextureMap":
        """For the image that was resampled to give this map."""
        rows, columns = ((np.arange(new) + 0.5) * old / new for new, old in zip(shape, self.labels.shape, strict=True))
        labels = self.labels[np.ix_(rows.astype(np.intp), columns.astype(np.intp))]
        return replace(self, labels=labels, step=self.step * shape[0] / len(self.labels))

    @cached_property
    def unlike_shares(self) -> Array:
        """Of each class's nodes."""
        rows, columns = (
            np.minimum(np.arange(n) * self.step, end - 1).astype(np.intp)
            for n, end in zip(self.unlike.shape, self.labels.shape, strict=True)
        )
        labels = self.labels[np.ix_(rows, columns)]
        return np.asarray(self._counts(np.where(self.unlike, labels, -1)) / np.maximum(self._counts(labels), 1))

    @property
    def unlike_share(self) -> float:
        return float(self.unlike_shares @ self.areas / max(self.areas.sum(), 1))

    @cached_property
    def areas(self) -> Array:
        """The number of pixels in each class."""
        return self._counts(self.labels)

    def _counts(self, labels: Array) -> Array:
        """In bands, since bincount makes a copy of eight bytes a pixel."""
        rows = max(_PIXELS_AT_ONCE // labels.shape[1], 1)
        bands = (labels[top : top + rows].ravel() + 1 for top in range(0, len(labels), rows))
        return np.asarray(sum(np.bincount(band, minlength=len(self.classes) + 1)[1:] for band in bands))
