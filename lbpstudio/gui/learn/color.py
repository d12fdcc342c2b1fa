"""A color image taken apart: its channels with their patterns, and its histogram of colors."""

from functools import partial

import numpy as np

from lbpstudio.features.color import ColorHistogram
from lbpstudio.gui.learn.classes import Sheet, SheetView
from lbpstudio.gui.learn.gallery import Tile
from lbpstudio.gui.views.base import Services, Work
from lbpstudio.images.channels import STAINS
from lbpstudio.images.sample import Sample
from lbpstudio.patterns.opponent import OpponentPatterns
from lbpstudio.project.entries import Entry
from lbpstudio.runtime.arrays import Array
from lbpstudio.workspace.shading import finite_range, to_shades
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.views import image_view

_CHROMA_BINS, _CELL = 7, 48
_MEANINGS = {
    "Grey": "bright is brighter",
    "Red-green": "bright is redder",
    "Blue-yellow": "bright is bluer",
    "Hematoxylin": "bright is more stain",
    "Eosin": "bright is more stain",
}


class Planes(SheetView):
    def __init__(self, services: Services, stains: bool) -> None:
        title = "The two stains" if stains else "Brightness and the opponent channels"
        super().__init__(services, f"{title}, each stretched from black to white", Change.SHOWN, Change(0))
        self._stains = stains

    def work(self) -> Work | str:
        entry = self.workspace.shown
        return partial(_planes, entry, self._stains) if entry else "Open a color image."


class ColorBins(SheetView):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Histogram of colors", Change.SHOWN, Change(0))

    def work(self) -> Work | str:
        return partial(_color_bins, self.workspace.shown) if self.workspace.shown else "Open a color image."


def _plain(entry: Entry) -> Sample:
    return entry.amended(channel=None).sample


def _planes(entry: Entry, stains: bool) -> Sheet:
    if stains:
        planes = {name: entry.amended(channel=name).sample.load().grey for name in STAINS}
    else:
        planes = {"grey": _plain(entry).load().grey, **OpponentPatterns().channels(_plain(entry))}
    headings = [name.capitalize() for name in planes]
    columns = [
        [Tile(to_shades(plane, *finite_range(plane, stretch=True)), _MEANINGS[heading])]
        for heading, plane in zip(headings, planes.values(), strict=True)
    ]
    return Sheet("", ["Image", *headings], [[Tile(image_view(entry, False).shades, entry.name)], *columns])


def color_shares(entry: Entry) -> Array:
    """From green to red down the rows, and from yellow to blue along them, at any brightness."""
    return np.asarray(ColorHistogram().transform([_plain(entry)]).reshape(_CHROMA_BINS, -1, _CHROMA_BINS).sum(axis=1))


def _color_bins(entry: Entry) -> Sheet:
    """Each bin is a disc in about its own color, with an area in proportion to its share."""
    shares = color_shares(entry).T[::-1]
    blue, red = np.meshgrid(*(np.linspace(-1, 1, _CHROMA_BINS)[::step] for step in (-1, 1)), indexing="ij")
    colors = np.stack([140 + 80 * red - 35 * blue, 140 - 80 * red - 35 * blue, 140 + 105 * blue], axis=2)
    radii = np.maximum(2, np.sqrt(shares / shares.max()) * (_CELL / 2 - 1))
    y, x = np.mgrid[: _CHROMA_BINS * _CELL, : _CHROMA_BINS * _CELL]
    cells, distances = (y // _CELL, x // _CELL), np.hypot(y % _CELL - _CELL / 2, x % _CELL - _CELL / 2)
    cover = (radii[cells] - distances + 0.5).clip(0, 1)[..., None]
    discs = (cover * colors[cells] + (1 - cover) * 24).astype(np.uint8)
    image = Tile(image_view(entry, False).shades, entry.name)
    key = Tile(discs, "Across: green to red. Upward: yellow to blue.")
    return Sheet("", ["Image", f"Share of each color (the largest disc is {shares.max():.0%})"], [[image], [key]])
