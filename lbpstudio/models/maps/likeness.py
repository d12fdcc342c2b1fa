"""More like this: how like one example each place in an image is."""

from typing import NamedTuple

import numpy as np

from lbpstudio.features.color import has_color
from lbpstudio.images.sample import Sample
from lbpstudio.models.maps.features import STEP, tiles_of
from lbpstudio.models.maps.grey_range import usable
from lbpstudio.models.maps.mapper import nodes_of, on_nodes
from lbpstudio.models.maps.pixel_model import PixelModel
from lbpstudio.models.maps.prototypes import LEVEL, Prototypes
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.tasks import parallel_map


class Likeness(NamedTuple):
    values: Array  # 1 where it is as like the example as the example's own parts, falling to 0; 0 where left out
    step: float  # node i lies at pixel i × step

    @property
    def nbytes(self) -> int:
        return self.values.nbytes


def likeness_map(sample: Sample, example: Sample, window: int | None = None) -> Likeness:
    """The example is a whole image or a region, of this image or another."""
    model = PixelModel.of_one(example, window)
    assert model.examples is not None
    with sample.named_in_errors():
        pixels = model.convert(sample).load()
    features = model.features(color=has_color(pixels))
    level = min(LEVEL, len(features.widths) - 1)
    pieces = [piece.at_pixel_size(sample.known_pixel_size) for piece in model.examples.pieces]
    pyramids = parallel_map(lambda piece: features.of(piece.pixels), pieces)
    rows = np.concatenate([one.at(piece.spots[0].points, [level]) for one, piece in zip(pyramids, pieces, strict=True)])
    # A small example hardly varies, so a feature's unit is also how much it changes from place to place.
    grids = [pyramid[level] for pyramid in pyramids]
    changes = np.concatenate([(grid - np.roll(grid, (2, 2), (0, 1))).reshape(-1, rows.shape[1]) for grid in grids])
    scales = 1 / np.sqrt(rows.var(axis=0) + np.median(np.square(changes), axis=0) + np.float32(0.01**2))
    prototypes = Prototypes.of(rows, np.zeros(len(rows), np.intp), scales)
    features, whole = features.with_gain(model.gain(pixels)), Box.of(pixels.grey.shape)
    values = np.empty(nodes_of(whole).shape, np.float32)

    def fill(tile: Box) -> None:
        around = tile.grown(features.margin).within(whole)
        distances = on_nodes(prototypes.distances(features.of(pixels.cut(around))[level]), level)
        apart = distances[nodes_of(tile.seen_from(around)).slices] ** 2 / rows.shape[1]
        values[nodes_of(tile).slices] = usable(pixels.cut(tile))[::STEP, ::STEP] / (1 + (apart / 2) ** 2)

    parallel_map(fill, tiles_of(whole.shape))
    return Likeness(values, STEP)
