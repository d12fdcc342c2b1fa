"""`Volume`: a scan, a stack or a time series that is described as a whole."""

import math
import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from lbpstudio.images import resampling
from lbpstudio.images.annotations.reading import is_annotation_file
from lbpstudio.images.files import file_state
from lbpstudio.images.geometry import Geometry
from lbpstudio.images.narrowing import check_mask_shape, cropped
from lbpstudio.images.reading import Pixels
from lbpstudio.images.regions import Region
from lbpstudio.images.sample import Mask, Sample, Source
from lbpstudio.images.volumes import Voxels, locate_volume, mask_of_volume, read_volume
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.cache import cached
from lbpstudio.runtime.checks import one_of, real_in
from lbpstudio.runtime.tasks import check_cancelled

Block: TypeAlias = tuple[slice, ...]

PLANES = ("xy", "xz", "yz")
VIEWS = {"planes": "on three orthogonal planes", "slices": "slice by slice"}

_SAME_STEP = 1e-3  # headers round their spacings
_RESAMPLING_CONTEXT = 32


@dataclass(frozen=True, eq=False, init=False)
class Volume(Sample):
    """A scan, a stack or a time series, accepted wherever an image is measured or classified.

    A descriptor's radius counts pixels of a slice. Along each axis it is converted by the spacing, so that the circle
    is a circle in the specimen. Where a spacing is unknown, as for time, one step counts as one pixel.

    Parameters
    ----------
    source : str, path-like or ndarray
        An array of slices × rows × columns, or whatever `read_volume` reads: a NIfTI or NRRD file, the folder of a
        DICOM series, or a stack.
    mask : ndarray, str, path-like or Region, optional
        The voxels that count: a nonzero array of the same shape, or a file that is fitted by its position. A 2-D mask
        or a region applies to every slice.
    spacing : (float, float, float), optional
        The size of a voxel along z, y and x, in µm. By default, and where a value is None, what the file says.
    group : hashable, optional
        The patient or specimen. An evaluation keeps a group in one fold.
    view : {"planes", "slices"}, default "planes"
        With "planes", patterns are counted on the xy, xz and yz planes, and co-occurrences in 13 directions. With
        "slices", nothing looks from one slice to another.
    along : str, optional
        The file's axis to stack, such as "T". By default it is "Z", or else the last one.
    **preparation
        `page`, `channel`, `pixel_size`, `crop` and `resample_to`, as for `Sample`. The last three apply within each
        slice. The page is any page of the wanted volume.

    References
    ----------
    G. Zhao and M. Pietikäinen, "Dynamic texture recognition using local binary patterns with an application to facial
    expressions", IEEE TPAMI 29(6), 2007. :doi:`10.1109/TPAMI.2007.1110`

    Examples
    --------
    >>> volume = Volume(np.random.default_rng(0).random((10, 30, 30)), spacing=(2.0, 0.5, 0.5))
    >>> Descriptor().histogram(volume).shape, Descriptor().feature_names(volume.planes)[10]
    ((30,), 'xz pattern=0')
    """

    spacing: tuple[float | None, ...] | None = None
    view: str = "planes"
    along: str | None = None

    dimensions = 3

    def __init__(
        self,
        source: Source,
        mask: Mask = None,
        spacing: Sequence[float | None] | None = None,
        group: Hashable = None,
        *,
        view: str = "planes",
        along: str | None = None,
        **preparation: Any,
    ) -> None:
        super().__init__(source, mask, group=group, **preparation)
        if len(self.channels) > 1 or self.stains or self.perturbation:
            raise ValueError("A volume has one channel at a time, the standard stains, and no perturbation.")
        if spacing is not None:
            if np.asarray(spacing).shape != (3,):
                raise ValueError(f"spacing must be three lengths in µm, along z, y and x, not {spacing!r}.")
            spacing = tuple(None if step is None else real_in("spacing", step, 1e-12, 1e12) for step in spacing)
        vars(self).update(spacing=spacing, view=one_of("view", view, VIEWS), along=along)
        if self.path is None:
            values = np.asarray(source)
            if values.ndim != 3 or not values.size or values.dtype.kind not in "buif":
                raise ValueError(
                    "A volume must be a 3-D array of real numbers, as slices × rows × columns, but this one is "
                    f"{values.shape} of {values.dtype}."
                )
            if self.channel is not None or along is not None:
                raise ValueError("channel and along choose from a file. For an array, pass the part that you want.")

    @property
    def planes(self) -> tuple[str, ...]:
        """The planes that patterns are counted on. Pass them to `feature_names`."""
        return PLANES if self.view == "planes" else PLANES[:1]

    @property
    def geometry(self) -> Geometry:
        """The `shape`, and the `spacing` in µm as given or as the file has it. Only a file's header is read."""
        if (path := self.path) is None:
            stored = Geometry(np.asarray(self.source).shape)
        else:
            state = "geometry", file_state(path), self.page, self.along
            if vars(self).get("_geometry_read", (None,))[0] != state:
                place = cached(lambda: state, lambda: locate_volume(path, self.page, self.along))
                vars(self)["_geometry_read"] = state, place.geometry
            stored = vars(self)["_geometry_read"][1]
        choices = (None, self.pixel_size, self.pixel_size), self.spacing or (None,) * 3, stored.spacing
        return replace(stored, spacing=tuple(next(filter(None, steps), None) for steps in zip(*choices, strict=True)))

    @property
    def known_pixel_size(self) -> float | None:
        """The shorter side of a slice's pixels, in µm. It is the unit of a descriptor's radius."""
        try:
            return min(filter(None, self.geometry.spacing[1:]), default=None)
        except (ValueError, OSError):  # loading will name the cause
            return None

    @property
    def middle_slice(self) -> Sample:
        """The middle slice as an image to look at, without the mask. No other slice is used."""
        shared: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(Sample)}
        shared |= {"mask": None, "pixel_size": self.known_pixel_size, "skip_background": False}
        if self.path is None:
            values = np.asarray(self.source)
            shared["source"] = values[len(values) // 2]
        else:
            path, pages, _ = locate_volume(self.path, self.page, self.along)
            shared.update(source=path, page=pages[len(pages) // 2])
        return Sample(**shared)

    @cached_property
    def left_out(self) -> tuple[str, ...]:
        """Nothing, since no background is sought in a volume."""
        return ()

    @cached_property
    def origin(self) -> Hashable:
        """What the volumes of one file have in common. The series in a folder are not related by lying there."""
        if self.path is None:
            return id(self.source)
        return (os.path.realpath(self.path), self.page) if self.path.is_dir() else os.path.realpath(self.path)

    @property
    def key(self) -> Hashable:
        """Equal for two volumes only if their voxels and their treatment are."""
        return super().key, self.spacing, self.pixel_size, self.view, self.along

    def read(self) -> tuple[Array, Array | None]:
        """Read all the voxels, and fit the mask to them.

        Returns
        -------
        values : ndarray
            Slices × rows × columns.
        labels : ndarray or None
            The mask's values in the same shape.
        """
        if (path := self.path) is None:
            values, geometry = Voxels(np.asarray(self.source), self.geometry)
        else:
            values, geometry = cached(
                lambda: ("volume", file_state(path), self.page, self.channel, self.along),
                lambda: read_volume(path, self.page, self.channels[0], self.along),
                pixels=True,
            )
        labels = self._labels(geometry)
        if isinstance(self.source, np.ma.MaskedArray):
            shown = ~np.ma.getmaskarray(self.source)
            labels = shown if labels is None else labels * shown
        return values, labels

    def _labels(self, geometry: Geometry) -> Array | None:
        mask = self.mask
        if mask is None:
            return None
        if is_annotation_file(mask):
            raise ValueError("ROI and GeoJSON files do not apply to a volume. Save the mask as a stack of labels.")
        if isinstance(mask, Region):
            mask = mask.paint(Box.of(geometry.shape[1:]))
        labels = mask_of_volume(Path(mask), geometry) if isinstance(mask, str | os.PathLike) else np.asarray(mask)
        check_mask_shape(labels, geometry.shape[1:] if labels.ndim == 2 else geometry.shape)
        if labels.dtype.kind not in "buif":
            raise ValueError(f"A mask must hold numbers, not {labels.dtype}.")
        return np.broadcast_to(np.nan_to_num(labels) if labels.dtype.kind == "f" else labels, geometry.shape)

    def _altered(self, context: int | None) -> Pixels:
        def prepare() -> Pixels:
            values, labels = self.read()
            if labels is None or context is None:
                return self.piece(values, labels, tuple(slice(0, length) for length in values.shape), 0)
            block = block_around(labels)
            return self.piece(values, labels[block], block, context)

        return prepare() if self.path is None else cached(lambda: (self.key, context), prepare, pixels=True)

    def piece(self, values: Array, inside: Array | None, block: Block, context: int) -> Pixels:
        """Cut out a block with its surroundings, and crop and resample it.

        Parameters
        ----------
        values : ndarray
            All the voxels, from `read`.
        inside : ndarray or None
            Nonzero on the voxels of the block that count. None stands for the whole volume.
        block : tuple of slice
            Where that lies in the volume.
        context : int
            How many pixels around it are needed.

        Returns
        -------
        Pixels
            With a 3-D `grey` and `mask`.
        """
        unit, zoom = self.known_pixel_size, self._zoom
        scales = [unit / step if unit and step else 1.0 for step in self.geometry.spacing]
        scales[0] /= zoom
        scales = [1.0 if abs(scale - 1) < _SAME_STEP else scale for scale in scales]
        across = context if zoom == 1 else math.ceil(max(context + 4, _RESAMPLING_CONTEXT) / min(zoom, 1))
        reaches = math.ceil(context * max(scales[0], 1)) if self.view == "planes" else 0, across, across
        limits = slice(0, len(values)), *cropped(values.shape[1:], self.crop).slices
        kept = tuple(
            slice(max(part.start - reach, limit.start), min(part.stop + reach, limit.stop))
            for part, reach, limit in zip(block, reaches, limits, strict=True)
        )
        grey, mask = values[kept], None
        if inside is not None:
            mask = np.zeros(grey.shape, bool)
            mask[_overlap(kept, block)] = inside[_overlap(block, kept)]
            if not mask.any():
                raise ValueError("The mask is empty: it must be nonzero on the voxels to count.")
        if zoom != 1:
            grey, mask = _zoomed(grey, mask, zoom)
        origin = kept[1].start, kept[2].start
        return Pixels(grey, mask, origin=origin, scales=tuple(scales if self.view == "planes" else scales[1:]))


def block_around(mask: Array) -> Block:
    """The smallest block that holds all that is nonzero. Only the first axis takes a pass over the whole mask."""
    block: list[slice] = []
    for axis in range(mask.ndim):
        painted = np.flatnonzero(mask[tuple(block)].any(axis=tuple(n for n in range(mask.ndim) if n != axis)))
        block.append(slice(int(painted[0]), int(painted[-1]) + 1) if len(painted) else slice(0, 0))
    return tuple(block)


def _overlap(block: Block, other: Block) -> Block:
    """What the two have in common, counted from the first one's corner."""
    return tuple(
        slice(max(b.start - a.start, 0), max(min(a.stop, b.stop) - a.start, 0))
        for a, b in zip(block, other, strict=True)
    )


def _zoomed(grey: Array, mask: Array | None, zoom: float) -> tuple[Array, Array | None]:
    """Each slice is resampled as an image is, and each new voxel takes the mask's value under its center."""
    slices = []
    for one in grey:
        check_cancelled()
        slices.append(resampling.zoomed(Pixels(one), zoom))
    values = np.stack([one.grey if one.mask is None else np.where(one.mask, one.grey, np.nan) for one in slices])
    if mask is None:
        return values, None
    if not (mask := resized_labels(mask, values.shape)).any():
        raise ValueError("Nothing is left to count: the mask is lost in resampling.")
    return values, mask


def resized_labels(labels: Array, shape: tuple[int, ...]) -> Array:
    """Each pixel takes the label under its center."""
    nearest = ((2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(labels.shape, shape, strict=True))
    return np.asarray(labels[np.ix_(*nearest)])


def as_sheet(pixels: Pixels) -> Pixels:
    """A volume's slices one below the other, for what takes no account of neighbors. An image stays as it is."""
    columns = pixels.grey.shape[-1]
    mask = None if pixels.mask is None else pixels.mask.reshape(-1, columns)
    return pixels._replace(grey=pixels.grey.reshape(-1, columns), mask=mask, scales=())


def require_image(pixels: Pixels) -> Pixels:
    if pixels.scales:
        raise ValueError("This needs a 2-D image, and not a volume. Use one of its slices, such as middle_slice.")
    return pixels
