"""DICOM files, and folders of them. A file's pages are its frames, and each series in a folder is a scene."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbpstudio.images.geometry import OFF_GRID, Geometry, upright
from lbpstudio.images.pages import Scene, Unsuitable, choose_scene
from lbpstudio.images.readers.dicom_headers import Frame, Header, NoImage, is_dicom, normal, read_header
from lbpstudio.images.readers.dicom_pixels import describe, read_frame
from lbpstudio.images.readers.scans import Scan
from lbpstudio.images.source import ImageSource
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.tasks import check_cancelled

_SAME_PLACE = 1e-3  # mm


class Slice(NamedTuple):
    header: Header
    frame: Frame


class Series(NamedTuple):
    volumes: list[list[Slice]]  # each in order along the normal
    geometry: Geometry
    flaw: str = ""  # why the slices make no regular grid

    @property
    def slices(self) -> list[Slice]:
        return [one for volume in self.volumes for one in volume]

    def scene(self, number: int) -> Scene:
        return Scene.of(f"Series {number + 1}", ("T", self.geometry.axis), (len(self.volumes), self.geometry.shape[0]))


@contextmanager
def open_dicom(path: Path, page: int | None, start: bytes) -> Iterator[ImageSource]:
    all_series = split_series([read_header(path)] if start else _headers_in(path))
    scenes = tuple(series.scene(number) for number, series in enumerate(all_series))
    number, index = choose_scene(page, scenes)
    series = all_series[number]
    if not series.flaw:
        yield _scan(series).source(index, scenes)
        return

    def refuse(indices: Sequence[int]) -> Array:
        raise Unsuitable(f"its DICOM slices make no volume: {series.flaw}. They can be used one by one, as pages.")

    alone = _scan(_arranged([series.slices[index]])).source(0, scenes)
    axes = scenes[number].axes
    yield replace(alone, shape=(*axes.values(), *alone.shape), axes="".join(axes) + "YXC", decode_pages=refuse)


def page_in_folder(path: Path) -> int | None:
    """A page of the volume that a file belongs to, among the pages of its folder. None if it has several frames."""
    header, page = read_header(path), 0
    for series in split_series(_headers_in(path.parent)) if len(header.frames) == 1 else ():
        for volume in series.volumes:
            if any(_identity(one.header) == _identity(header) for one in volume):
                return page
            page += series.geometry.shape[0]
    return None


def _headers_in(folder: Path) -> list[Header]:
    headers = []
    for file in sorted(folder.iterdir()):
        check_cancelled()
        if file.name[0] != "." and is_dicom(file):
            try:
                with suppress(NoImage):
                    headers.append(read_header(file))
            except Exception:  # without it, the volume might silently lack its first or last slice
                raise Unsuitable(f"the DICOM file {file.name} in it is damaged or cut short.") from None
    if not headers:
        raise Unsuitable("it is a folder with no DICOM images directly in it.")
    return headers


def _identity(header: Header) -> Hashable:
    """The same for a file and its copy. Some anonymizers give every file one identifier, so the place counts too."""
    return header.series, header.instance or header.path, header.frames[0], header.order


def split_series(headers: Iterable[Header]) -> list[Series]:
    """A series is split further where its slices differ in size or direction, as a localizer does."""
    groups: dict[Hashable, list[tuple[tuple[float, ...], list[Slice]]]] = {}
    for header in {_identity(header): header for header in headers}.values():
        size = [header.options[key] for key in ("rows", "columns", "photometric_interpretation")]
        key = header.patient, header.series, *size, len(header.frames) > 1 and header.path
        for frame in header.frames:
            grid, stacks = (*frame.orientation, *frame.spacing), groups.setdefault((key, bool(frame.position)), [])
            slices = next((slices for other, slices in stacks if _are_close(grid, other)), None)
            if slices is None:
                stacks.append((grid, slices := []))
            slices.append(Slice(header, frame))
    return [_arranged(slices) for stacks in groups.values() for _, slices in stacks]


def _are_close(first: tuple[float, ...], second: tuple[float, ...]) -> bool:
    return len(first) == len(second) and all(abs(a - b) < 1e-3 for a, b in zip(first, second, strict=True))


def _arranged(slices: list[Slice]) -> Series:
    slices = sorted(slices, key=lambda one: (one.header.order, one.frame.number))
    header, frame = slices[0]
    size = header.options["rows"], header.options["columns"]
    sides = tuple(float(f"{1000 * side:.6g}") for side in frame.spacing) or (None, None)
    if not (frame.position and frame.orientation):
        if header.step or len(header.frames) == 1:
            step = header.step and 1000 * header.step
            return Series([slices], Geometry((len(slices), *size), (step, *sides), axis="Z" if step else "Q"))
        return Series([[one] for one in slices], Geometry((1, *size), (None, *sides)))

    across = np.array(normal(frame.orientation))
    heights = np.array([one.frame.position for one in slices]) @ across
    order = np.argsort(heights, kind="stable")
    steps = np.diff(heights[order]) > _SAME_PLACE
    stacks = [[slices[n] for n in sorted(part)] for part in np.split(order, np.flatnonzero(steps) + 1)]
    if len(set(map(len, stacks))) > 1:
        flat = [one for stack in stacks for one in stack]
        return Series([flat], Geometry((len(flat), *size)), "some positions have more slices than others")
    volumes = [list(volume) for volume in zip(*stacks, strict=True)]
    shape, corners = (len(stacks), *size), np.array([one.frame.position for one in volumes[0]])
    rise = (corners[-1] - corners[0]) / (len(corners) - 1) if len(corners) > 1 else across * (header.step or 1)
    if np.abs(corners - corners[0] - np.outer(range(len(corners)), rise)).max() > OFF_GRID * np.linalg.norm(rise):
        gaps = np.diff(corners @ across)
        flaw = f"they lie {gaps.min():.3g} to {gaps.max():.3g} mm apart, so some may be missing"
        return Series(volumes, Geometry(shape), flaw)
    if not frame.spacing:
        return Series(volumes, Geometry(shape))
    affine = np.eye(4)
    along, down = np.reshape(frame.orientation, (2, 3))
    affine[:3] = 1000 * np.column_stack([rise, down * frame.spacing[0], along * frame.spacing[1], corners[0]])
    return Series(volumes, upright(shape, affine))


def _scan(series: Series) -> Scan:
    def read(number: int) -> Array:
        planes = []
        for one in series.volumes[number]:
            check_cancelled()
            planes.append(read_frame(*one))
        return np.stack(planes)

    first = series.volumes[0][0]
    dtype, names, notes = describe(*first)
    # Headers are made anew when a file is edited, so they stand for their files' contents.
    key = tuple((one.header, one.frame.number) for one in series.slices)
    return Scan(
        series.geometry,
        len(series.volumes),
        dtype,
        names,
        key,
        read,
        lambda number, z: read_frame(*series.volumes[number][z]),
        notes,
        first.header.is_lossy,
    )
