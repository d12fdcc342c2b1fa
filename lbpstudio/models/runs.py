"""A map as runs of equal labels along its rows, so that work and memory follow its borders and not its pixels."""

from typing import NamedTuple

import numpy as np

from lbpstudio.models.areas import Crop, Within, bands
from lbpstudio.runtime.arrays import Array


class Runs(NamedTuple):
    starts: Array  # positions in the flattened map
    lengths: Array
    labels: Array
    first: Array  # with `second`, each pair of runs that touch
    second: Array
    contact: Array  # the length of their common border; 0 if they meet at a corner

    @classmethod
    def of(cls, labels: Array, region: Within = None, crop: Crop = None) -> "Runs":
        """What lies outside the region has the label −1."""
        width, all_starts, all_labels = labels.shape[1], [], []
        for box, inside in bands(labels.shape, region, crop):
            band = labels[box.slices] if inside is None else np.where(inside, labels[box.slices], -1)
            changes = np.ones(band.shape, bool)
            np.not_equal(band[:, 1:], band[:, :-1], out=changes[:, 1:])
            positions = np.flatnonzero(changes)
            all_starts.append(positions + box.top * width)
            all_labels.append(band.ravel()[positions])
        starts = np.concatenate(all_starts)
        return cls(
            starts, np.diff(starts, append=labels.size), np.concatenate(all_labels), *_contacts(starts, labels.shape)
        )

    def pieces(self) -> Array:
        """For each run, the number of its connected piece. Pixels that meet at a corner are connected, as in ImageJ."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        same = self.labels[self.first] == self.labels[self.second]
        links = np.ones(np.count_nonzero(same)), (self.first[same], self.second[same])
        return np.asarray(connected_components(coo_array(links, (len(self.starts),) * 2), directed=False)[1])


def _contacts(starts: Array, shape: tuple[int, ...]) -> tuple[Array, Array, Array]:
    """The line between two rows is cut wherever a run begins in either, so each stretch has one run on each side."""
    width, end = shape[1], (shape[0] - 1) * shape[1]
    cuts = np.sort(np.concatenate([starts[starts < end], starts[starts >= width] - width]), kind="stable")
    cuts = cuts[np.diff(cuts, prepend=-1) > 0]
    index = np.int32 if shape[0] * width < 2**31 else np.intp
    above, below = (np.searchsorted(starts, cuts + shift, "right").astype(index) - 1 for shift in (0, width))
    corners = np.flatnonzero((cuts[1:] % width > 0) & (np.diff(above) > 0) & (np.diff(below) > 0))
    beside = np.flatnonzero(starts % width).astype(index)
    return (
        np.concatenate([above, beside - 1, above[corners], above[corners + 1]]),
        np.concatenate([below, beside, below[corners + 1], below[corners]]),
        np.concatenate(
            [np.diff(cuts, append=end), np.ones_like(beside), np.zeros(2 * len(corners), index)], dtype=index
        ),
    )
