"""Where the voxels of a volume lie, the one orientation that scans are brought to, and fitting a mask to an image."""

from dataclasses import dataclass, replace
from itertools import permutations
from typing import NamedTuple

import numpy as np

from lbpstudio.runtime.arrays import Array

OFF_GRID = 0.1  # of a voxel; headers round their positions
_LEFT, _BACK, _HEAD = range(3)  # DICOM's patient axes
# By the patient axis across the slices: the axis and the sense of z, y and x in a radiologist's usual view.
_VIEWS = {
    _HEAD: ((_HEAD, 1), (_BACK, 1), (_LEFT, 1)),
    _BACK: ((_BACK, 1), (_HEAD, -1), (_LEFT, 1)),
    _LEFT: ((_LEFT, 1), (_HEAD, -1), (_BACK, 1)),
}


class Turn(NamedTuple):
    """The first three axes of an array are put in this order, and then some are reversed."""

    order: tuple[int, ...] = (0, 1, 2)
    flipped: tuple[int, ...] = ()

    def apply(self, values: Array) -> Array:
        return np.flip(np.moveaxis(values, self.order, (0, 1, 2)), self.flipped)

    def undo(self, values: Array) -> Array:
        return np.moveaxis(np.flip(values, self.flipped), (0, 1, 2), self.order)


@dataclass(frozen=True, eq=False)
class Geometry:
    """The grid of a volume.

    Attributes
    ----------
    shape : tuple of int
        Slices, rows and columns.
    spacing : tuple of float or None
        The step along each of those in µm, or None where the file does not say or the axis is time.
    affine : ndarray or None
        The 4 × 4 matrix from (z, y, x, 1) to µm towards the patient's left, back and head. Only scans have it.
    turn : Turn
        What was done to the array as it is stored.
    axis : str
        What the first axis is: "Z" for depth, "T" for time, and another letter if the file does not say.

    Examples
    --------
    >>> from lbpstudio.images.geometry import Geometry
    >>> Geometry((5, 64, 64), (2.0, 0.5, 0.5)).spacing
    (2.0, 0.5, 0.5)
    """

    shape: tuple[int, ...]
    spacing: tuple[float | None, ...] = (None, None, None)
    affine: Array | None = None
    turn: Turn = Turn()  # noqa: RUF009  (it is immutable)
    axis: str = "Z"


def upright(shape: tuple[int, ...], affine: Array) -> Geometry:
    """The geometry of a stored array after it is turned to the usual view. It does not depend on the stored order."""
    steps = np.linalg.norm(affine[:3, :3], axis=0)
    spacing = tuple(float(f"{step:.6g}") if 0 < step < np.inf else None for step in steps)
    if not np.isfinite(affine).all() or abs(np.linalg.det(affine[:3, :3])) <= 1e-6 * steps.prod():
        return Geometry(shape, spacing)
    cosines = (affine[:3, :3] / steps).tolist()
    stored = max(permutations(range(3)), key=lambda axes: sum(abs(cosines[n][axes[n]]) for n in range(3)))
    view = _VIEWS[_across_slices([shape[axis] for axis in stored], [steps[axis] for axis in stored])]
    order = tuple(stored[patient] for patient, _ in view)
    flipped = tuple(n for n, (patient, sense) in enumerate(view) if cosines[patient][order[n]] * sense < 0)
    shape, affine = tuple(shape[axis] for axis in order), affine[:, [*order, 3]]
    for axis in flipped:
        affine[:, 3] += affine[:, axis] * (shape[axis] - 1)
        affine[:, axis] *= -1
    return Geometry(shape, tuple(spacing[axis] for axis in order), affine, Turn(order, flipped))


def _across_slices(lengths: list[int], steps: list[float]) -> int:
    """Thick slices stay slices, since a cut across them has no texture to speak of. All else is cut axially."""
    if lengths.count(1) == 1:
        return lengths.index(1)
    fine, middle, coarse = sorted(steps)
    return steps.index(coarse) if coarse / middle > 1.05 * middle / fine else _HEAD


def one_slice(geometry: Geometry, z: int) -> Geometry:
    assert geometry.affine is not None
    affine = geometry.affine.copy()
    affine[:, 3] += z * affine[:, 0]
    return replace(geometry, shape=(1, *geometry.shape[1:]), affine=affine)


def fit_mask(mask: Array, geometry: Geometry, image: Geometry) -> Array:
    """Put a mask volume on an image's grid, without resampling it.

    The mask may be flipped, have its axes in another order, or cover a part of the image. If either has no position
    in the patient, the two must be stored with the same shape.

    Parameters
    ----------
    mask : ndarray
        Slices × rows × columns, as `read_volume` gives it.
    geometry, image : Geometry
        Of the mask, and of the image.

    Returns
    -------
    ndarray
        The mask's values in the image's shape, and 0 where the mask does not reach.

    Raises
    ------
    ValueError
        If the mask has another voxel size, is tilted or lies between the image's voxels, or is painted outside it.

    Examples
    --------
    >>> from lbpstudio.images.geometry import Geometry, fit_mask
    >>> image = Geometry((4, 8, 8), affine=np.eye(4))
    >>> fitted = fit_mask(np.ones((1, 2, 2), int), Geometry((1, 2, 2), affine=np.eye(4)), image)
    >>> fitted.shape, int(fitted.sum())
    ((4, 8, 8), 4)
    """
    if geometry.affine is None or image.affine is None:
        fitted = image.turn.apply(geometry.turn.undo(mask))
        if fitted.shape != image.shape:
            raise _misfit(f"it has {_times(fitted.shape)} voxels and the image {_times(image.shape)}")
        return fitted
    turn, corner = _placement(geometry, image)
    mask, fitted = turn.apply(mask), np.zeros(image.shape, mask.dtype)
    inside = tuple(
        slice(*np.clip([start, start + length], 0, most))
        for start, length, most in zip(corner, image.shape, mask.shape, strict=True)
    )
    part = mask[inside]
    fitted[tuple(slice(max(-start, 0), max(-start, 0) + n) for start, n in zip(corner, part.shape, strict=True))] = part
    # A single slice is expected to leave the rest of a mask volume unused.
    if np.count_nonzero(part) < np.count_nonzero(mask[inside[0]] if image.shape[0] == 1 else mask):
        raise _misfit("it is painted outside the image")
    return fitted


def _placement(mask: Geometry, image: Geometry) -> tuple[Turn, list[int]]:
    """How to turn the mask, and where the image's first voxel then lies in it."""
    assert mask.affine is not None
    assert image.affine is not None
    affine = mask.affine.copy()
    if mask.shape[0] == 1:  # the thickness of a single slice says nothing about the grid
        affine[:, 0] = image.affine[:, np.abs(np.linalg.solve(affine, image.affine)[0, :3]).argmax()]
    to_mask = np.linalg.solve(affine, image.affine)[:3]
    steps, corner = to_mask[:, :3], to_mask[:, 3]
    order = max(permutations(range(3)), key=lambda axes: np.abs(steps[axes, range(3)]).sum())
    steps, corner = steps[list(order)], corner[list(order)]
    senses, reach = np.where(steps.diagonal() < 0, -1, 1), np.subtract(image.shape, 1)
    if (np.abs(steps - np.diag(senses)) @ reach).max() > OFF_GRID:
        sizes = [np.linalg.norm(one[:3, :3], axis=0) / 1000 for one in (affine[:, list(order)], image.affine)]
        if (np.abs(sizes[0] / sizes[1] - 1) * reach).max() > OFF_GRID:
            raise _misfit(f"its voxels are {_times(sizes[0])} mm and the image's {_times(sizes[1])} mm")
        raise _misfit("it is tilted against the image")
    if (shift := np.abs(corner - np.rint(corner)).max()) > OFF_GRID:
        raise _misfit(f"it lies {shift:.2f} of a voxel off the image's grid")
    corner = np.where(senses < 0, np.take(mask.shape, order) - 1 - corner, corner)
    return Turn(order, tuple(np.flatnonzero(senses < 0).tolist())), np.rint(corner).astype(int).tolist()


def _times(numbers: tuple[int, ...] | Array) -> str:
    return " × ".join(f"{number:.5g}" for number in numbers[::-1])


def _misfit(cause: str) -> ValueError:
    return ValueError(f"The mask does not fit the image: {cause}. Use a mask that was drawn on this image.")
