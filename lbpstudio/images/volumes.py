"""Reading a stack or a scan whole, and the part of a mask volume that lies on one of its pages."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbpstudio.images.channels import Channel
from lbpstudio.images.files import file_state
from lbpstudio.images.geometry import Geometry, fit_mask, one_slice
from lbpstudio.images.masks import read_labels
from lbpstudio.images.pages import MAX_PIXELS, Scene, SeveralPages, Unsuitable
from lbpstudio.images.readers import explained, open_image
from lbpstudio.images.readers.dicom import page_in_folder
from lbpstudio.images.readers.dicom_headers import is_dicom
from lbpstudio.images.readers.formats import DICOM, is_scan
from lbpstudio.images.reading import pixels_of
from lbpstudio.images.source import ImageSource, upright_page
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.cache import cached
from lbpstudio.runtime.checks import whole_in


class Voxels(NamedTuple):
    values: Array
    geometry: Geometry

    @property
    def nbytes(self) -> int:
        return self.values.nbytes


class Place(NamedTuple):
    path: Path
    pages: range
    geometry: Geometry


def read_volume(
    path: str | os.PathLike[str], page: int | None = None, channel: Channel = None, along: str | None = None
) -> Voxels:
    """Read a scan, a stack or a time series as a 3-D grey array.

    A scan has the same orientation in whatever format and order it is stored: slices run towards the head, rows towards
    the back and columns towards the patient's left. Thick sagittal or coronal slices stay slices, with the head at the
    top. The slices are the file's pages.

    Parameters
    ----------
    path : str or path-like
        A NIfTI, NRRD, TIFF, CZI, ND2, LIF or NPY file, the folder of a DICOM series, or any file of that series.
    page : int, optional
        Any page of the wanted volume, if there are several scenes, series or points in time.
    channel : int or str, optional
        As in `read_image`.
    along : str, optional
        The axis to stack, such as "T". By default it is "Z", or else the file's last axis.

    Returns
    -------
    values : ndarray
        Slices × rows × columns.
    geometry : Geometry
        With the `spacing` in µm, in the same order.

    Raises
    ------
    ValueError
        If the file cannot be read, needs a page or a channel to be chosen, or has unevenly spaced slices.

    Examples
    --------
    >>> from lbpstudio.images.volumes import read_volume
    >>> np.save("stack.npy", np.zeros((5, 20, 30), np.uint8))
    >>> values, geometry = read_volume("stack.npy")
    >>> values.shape, geometry.spacing
    ((5, 20, 30), (None, None, None))
    """
    if isinstance(channel, tuple | list):
        raise ValueError("read_volume gives one channel at a time.")
    path, pages, geometry = locate_volume(path, page, along)
    with open_image(path, pages[0]) as source:
        depth, rows, columns = geometry.shape
        if depth * rows * columns > MAX_PIXELS:
            raise Unsuitable(f"its {depth * rows * columns:,} voxels are past the limit of {MAX_PIXELS:,}.")
        values = _stack(path, source, pages)
        if values.shape[-1] > 1 or channel is not None:
            values = pixels_of(source, values.reshape(depth * rows, columns, -1), channel, False).grey
        return Voxels(values.reshape(geometry.shape), geometry)


def locate_volume(path: str | os.PathLike[str], page: int | None, along: str | None) -> Place:
    """Where the slices of `read_volume` are, from the headers alone."""
    path, page = Path(path), None if page is None else whole_in("page", page, 0, 2**31)
    if not page and is_dicom(path):
        try:
            in_folder = page_in_folder(path)
        except Exception as error:
            raise explained(error, path, DICOM) from None
        path, page = (path, page) if in_folder is None else (path.parent, in_folder)
    with open_image(path, page or 0) as source:
        if along is not None and along not in source.scene.axes:
            raise Unsuitable(f"it has no axis {along!r}. It has {', '.join(source.scene.axes) or 'only one page'}.")
        axis = along or _depth_axis(source.scene)
        geometry = _geometry(source, axis)
        depth = geometry.shape[0]
        if page is None and source.page_count > depth:
            raise SeveralPages(
                f"it holds several volumes ({_contents(source)}). "
                f"Choose one by any of its pages, with page=0 to {source.page_count - 1}.",
                source.page_count,
            )
        first, second = (source.page_at({axis: n}) if depth > 1 else (page or 0) + n for n in (0, 1))
        return Place(path, range(first, first + depth * (second - first), second - first), geometry)


def _depth_axis(scene: Scene) -> str:
    return "Z" if "Z" in scene.axes else next(reversed(scene.axes), "Z")


def _contents(source: ImageSource) -> str:
    if len(source.scenes) > 1:
        return f"{len(source.scenes)} scenes or series"
    return " × ".join(f"{length} along {axis}" for axis, length in source.scene.axes.items())


def _geometry(source: ImageSource, axis: str) -> Geometry:
    shape = source.scene.axes.get(axis, 1), *source.shape[-3:-1]
    if source.geometry and (source.geometry.axis, source.geometry.shape) == (axis, shape):
        return source.geometry
    return Geometry(shape, (source.step if axis == "Z" else None, *(source.spacing or (None, None))), axis=axis)


def _stack(path: Path, source: ImageSource, pages: range) -> Array:
    """Slices × rows × columns × channels."""
    if len(pages) == 1:
        return np.array(source.read()[None])
    if source.decode_pages is None:
        planes = []
        for page in pages:
            with open_image(path, page) as one:
                planes.append(one.read())
        return np.stack(planes)
    before = source.page_at(dict.fromkeys(source.scene.axes, 0))
    values = source.decode_pages([page - before for page in pages])
    return np.moveaxis(upright_page(np.moveaxis(values, 0, 2), source.orientation), 2, 0)


def mask_of_page(mask: Path, image: Path | None, page: int | None) -> Array:
    """The labels of a mask file on one page. A scan is fitted by its position, and a stack slice by slice."""
    if image is None:
        return read_labels(mask).values
    if not is_scan(mask):
        try:
            return read_labels(mask).values
        except SeveralPages:
            if page is None:
                raise
    values, geometry = _read_mask(mask)
    with open_image(image, page) as source:
        axis = _depth_axis(source.scene)
        stack, z, scan = _geometry(source, axis), source.position.get(axis, 0), source.geometry
    if scan and scan.affine is not None and geometry.affine is not None:
        return np.asarray(fit_mask(values, geometry, one_slice(scan, z if scan.shape[0] > 1 else 0))[0])
    if len(values) == 1:  # one mask for every page
        stack, z = replace(stack, shape=(1, *stack.shape[1:])), 0
    return np.asarray(fit_mask(values, geometry, stack)[z])


def mask_of_volume(mask: Path, image: Geometry) -> Array:
    """The labels of a mask file on a volume's grid. A single page without a position stays 2-D."""
    if not is_scan(mask):
        with suppress(SeveralPages):
            return read_labels(mask).values
    return fit_mask(*_read_mask(mask), image)


def _read_mask(path: Path) -> Voxels:
    def read() -> Voxels:
        values, geometry = read_volume(path)
        return Voxels(np.nan_to_num(values) if values.dtype.kind == "f" else values, geometry)

    try:
        return cached(lambda: ("mask", file_state(path)), read, pixels=True)
    except SeveralPages:
        raise ValueError(f"The mask {path} holds several volumes or layers. Save the one to use by itself.") from None
