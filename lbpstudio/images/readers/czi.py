"""Zeiss CZI files, through czifile. A page is put together from the blocks of its channels and mosaic tiles."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, product
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from lbpstudio.images.pages import Scene, Unsuitable, choose_scene
from lbpstudio.images.readers.czi_blocks import Entry, entry_reader, read_directory
from lbpstudio.images.source import RGB, ImageSource, blank, channel_names
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.tasks import check_cancelled

_OUTER_AXES = "BVIRHTZ"  # block, view, illumination, rotation, phase, time and depth


class _Tile(NamedTuple):
    entry: Entry
    within: tuple[int | slice, ...]  # a block may hold several planes
    channel: int


@contextmanager
def open_czi(path: Path, page: int | None, start: bytes) -> Iterator[ImageSource]:
    entries, text = read_directory(path)
    header = ElementTree.fromstring((text or "<ImageDocument/>").rstrip("\0"))
    by_scene: dict[int, list[Entry]] = {}
    for entry in entries:
        by_scene.setdefault(entry.scene, []).append(entry)
    if len(by_scene) > 1:
        by_scene.pop(-1, None)  # reduced copies that span the scenes
    titles = {int(one.get("Index", -1)): one.get("Name", "") for one in header.iterfind(".//S/Scenes/Scene")}
    numbers = sorted(by_scene)
    places = [_places(by_scene[number]) for number in numbers]
    scenes = tuple(
        Scene.of(titles.get(number, ""), list(axes), [len(steps) for steps in axes.values()])
        for number, axes in zip(numbers, places, strict=True)
    )
    number, index = choose_scene(page, scenes)
    mosaic, axes = _Mosaic(path, by_scene[numbers[number]], places[number]), scenes[number].axes
    sizes = {
        one.get("Id"): 1e6 * float(one.findtext("Value") or 0) for one in header.iterfind(".//Scaling/Items/Distance")
    }
    height, width = (sizes.get(axis, 0) * mosaic.factors[0] for axis in "YX")
    named = [one.get("Name") for one in header.iterfind(".//Information/Image/Dimensions/Channels/Channel")]
    names = mosaic.names(named)
    whole, *levels = map(mosaic.shape, range(len(mosaic.factors)))
    is_tiled = bool(levels) or len(mosaic.tiles_of(index, 0)) > len(mosaic.samples)
    yield ImageSource(
        (*axes.values(), *whole, len(names)),
        mosaic.dtype,
        names,
        lambda: mosaic.read([index], Box.of(whole), 0)[0],
        "".join(axes) + "YXC",
        scenes,
        spacing=(height, width) if height > 0 and width > 0 else None,
        levels=tuple(levels),
        step=sizes.get("Z") or None,
        decode_pages=lambda indices: mosaic.read(indices, Box.of(whole), 0),
        decode_box=(lambda box, level: mosaic.read([index], box, level)[0]) if is_tiled else None,
    )


def _places(entries: Sequence[Entry]) -> dict[str, list[int]]:
    """The positions that were recorded on each outer axis."""
    return {axis: sorted(_positions(entries, axis)) for axis in _OUTER_AXES if axis in entries[0].spans}


def _positions(entries: Sequence[Entry], axis: str) -> set[int]:
    return {position for span in {entry.spans.get(axis, range(1)) for entry in entries} for position in span}


class _Mosaic:
    """The blocks of one scene, by plane and by how much they are reduced."""

    def __init__(self, path: Path, entries: Sequence[Entry], places: dict[str, list[int]]) -> None:
        self._path, self._planes = path, list(product(*places.values()))
        self.factors = sorted({entry.factor for entry in entries})
        self._tiles: dict[tuple[tuple[int, ...], float], list[_Tile]] = {}
        self.samples: dict[int, int] = {}  # by channel
        axes = (*places, "C")
        for entry in sorted(entries, key=lambda entry: entry.tile):  # later tiles cover earlier ones
            for *plane, channel in product(*(entry.spans.get(axis, (0,)) for axis in axes)):
                at = dict(zip(axes, (*plane, channel), strict=True))
                within = tuple(
                    slice(None) if axis in "YX" else at.get(axis, span.start) - span.start
                    for axis, span in entry.spans.items()
                )
                self._tiles.setdefault((tuple(plane), entry.factor), []).append(_Tile(entry, within, channel))
                self.samples[channel] = min(entry.stored_shape[-1], 3)
        self.samples = dict(sorted(self.samples.items()))
        self._first = dict(zip(self.samples, accumulate(self.samples.values(), initial=0), strict=False))
        self.dtype: np.dtype[Any] = np.result_type(*{entry.dtype for entry in entries})
        rows, columns = ([entry.spans[axis] for entry in entries if entry.factor == self.factors[0]] for axis in "YX")
        self._top, self._left = (min(span.start for span in spans) for spans in (rows, columns))
        self._size = max(span.stop for span in rows) - self._top, max(span.stop for span in columns) - self._left

    def shape(self, level: int) -> tuple[int, int]:
        rows, columns = (max(1, math.floor(side / self.factors[level] + 1e-6)) for side in self._size)
        return rows, columns

    def names(self, given: Sequence[str | None]) -> tuple[str, ...]:
        if list(self.samples.values()) == [3]:
            return RGB
        names = channel_names([given[n] if 0 <= n < len(given) else None for n in self.samples], len(self.samples))
        parts = (
            [name] if count == 1 else [f"{name} {color}" for color in RGB]
            for name, count in zip(names, self.samples.values(), strict=True)
        )
        return tuple(name for part in parts for name in part)

    def tiles_of(self, index: int, level: int) -> list[_Tile]:
        return self._tiles.get((self._planes[index], self.factors[level]), [])

    def read(self, indices: Sequence[int], box: Box, level: int) -> Array:
        counts = list(self.samples.values())
        # Channels are kept apart in memory, as in the file, unless they are the colors of one.
        is_color = counts == [3]
        if is_color:
            values = np.full((len(indices), *box.shape, 3), blank(self.dtype, True), self.dtype)
        else:
            values = np.moveaxis(np.zeros((len(indices), sum(counts), *box.shape), self.dtype), 1, -1)
        with entry_reader(self._path) as read:
            for index, page in zip(indices, values, strict=True):
                if not self.tiles_of(index, 0):
                    raise Unsuitable("it is a CZI file in which this page was not recorded.")
                for tile in self.tiles_of(index, level):
                    self._paste(tile, read, page, box)
        return values

    def _paste(self, tile: _Tile, read: Callable[[Entry], Array], page: Array, box: Box) -> None:
        entry = tile.entry
        top = round((entry.spans["Y"].start - self._top) / entry.factor) - box.top
        left = round((entry.spans["X"].start - self._left) / entry.factor) - box.left
        first = self._first[tile.channel]
        down, across = (slice(max(at, 0), max(at + side, 0)) for at, side in zip((top, left), entry.size, strict=True))
        if (target := page[down, across, first : first + self.samples[tile.channel]]).size:
            check_cancelled()
            rows, columns, samples = target.shape
            target[:] = read(entry)[tile.within][max(-top, 0) :, max(-left, 0) :][:rows, :columns, :samples]
