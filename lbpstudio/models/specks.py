"""Removing the smallest pieces from a texture map."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from lbpstudio.models.runs import Runs
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.checks import whole_in

if TYPE_CHECKING:
    from lbpstudio.models.maps.texture_map import TextureMap

__all__ = ["without_specks"]


def check_smallest(smallest: int) -> int:
    return whole_in("the size of the smallest piece", smallest, 0, 2**40)


def without_specks(texture_map: "TextureMap", smallest: int) -> "TextureMap":
    """Let each small piece join the neighbor with which it has the longest border.

    What was left out neither grows nor shrinks, so a small piece that touches no other class stays.

    Parameters
    ----------
    texture_map : TextureMap
        The map.
    smallest : int
        Pieces with fewer pixels are removed.

    Returns
    -------
    TextureMap
        With the new labels.

    Examples
    --------
    >>> from lbpstudio.models.specks import without_specks
    >>> names = ["brick", "grass", "gravel"]
    >>> model = TextureClassifier.preset("fast").fit([f"photographs/{name}.png" for name in names], names)
    >>> without_specks(model.texture_map("mosaic.png"), 200).labels.shape
    (512, 512)
    """
    if check_smallest(smallest) < 2:
        return texture_map
    runs = Runs.of(texture_map.labels)
    while (labels := _joined(runs, smallest)) is not None:
        runs = runs._replace(labels=labels)
    return replace(texture_map, labels=np.repeat(runs.labels, runs.lengths).reshape(texture_map.labels.shape))


def _joined(runs: Runs, smallest: int) -> Array | None:
    """The runs' labels after one round, or None if no piece can move. A piece joins only a larger one, so this ends."""
    pieces = runs.pieces()
    sizes = np.bincount(pieces, runs.lengths)
    labels = np.empty(len(sizes), runs.labels.dtype)
    labels[pieces] = runs.labels
    first, second = pieces[runs.first], pieces[runs.second]
    is_small = sizes < smallest
    open_borders = (
        (first != second) & (is_small[first] | is_small[second]) & (labels[first] >= 0) & (labels[second] >= 0)
    )
    if not open_borders.any():
        return None
    first, second = first[open_borders].astype(np.int64), second[open_borders].astype(np.int64)
    first_moves = (sizes[first] < sizes[second]) | ((sizes[first] == sizes[second]) & (first < second))
    codes = np.where(first_moves, first * len(sizes) + second, second * len(sizes) + first)
    pairs, positions = np.unique(codes, return_inverse=True)
    movers, hosts = np.divmod(pairs, len(sizes))
    # A speck prefers a neighbor that will stay to one that is a speck itself.
    order = np.lexsort((sizes[hosts], np.bincount(positions, runs.contact[open_borders]), ~is_small[hosts], movers))
    best = order[np.diff(movers[order], append=-1) != 0]
    targets = np.arange(len(sizes))
    targets[movers[best]] = hosts[best]
    while not np.array_equal(further := targets[targets], targets):
        targets = further
    return np.asarray(labels[targets][pieces])
