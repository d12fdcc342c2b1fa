"""More like this: how like one example each place in an image is."""

from typing import NamedTuple

import numpy as np

from lbpstudio.features.color import has_color
from lbpstudio.images.sample import Sample
from lbpstudio.models.maps.features import STEP, tiles_of
from lbpstudio.models.maps.grey_range import usable
from lbpstudio.models.maps.mapper import nodes_of, on_nodes
from lbpstudio.models.maps.pixel_model import PixelModel
from lbpstudio.models.maps.prototypes import Prototypes, local_variance
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.tasks import parallel_map


class Likeness(NamedTuple):
    values: Array  # from 0 to 1; a half at the distance of neighboring patches of one texture, and 0 where left out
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
    level = features.compared
    pieces = [piece.at_pixel_size(sample.known_pixel_size) for piece in model.examples.pieces]
    pyramids = parallel_map(lambda piece: features.of(piece.pixels), pieces)
    rows = np.concatenate([one.at(piece.spots[0].points, [level]) for one, piece in zip(pyramids, pieces, strict=True)])
    prototypes = Prototypes.of([rows], np.mean([local_variance(one[level]) for one in pyramids], axis=0), 0)
    features, whole = features.with_gain(model.gain(pixels)), Box.of(pixels.grey.shape)
    values = np.empty(nodes_of(whole).shape, np.float32)

    def fill(tile: Box) -> None:
        around = tile.grown(features.margin).within(whole)
        distances = on_nodes(prototypes.distances(features.of(pixels.cut(around))[level]), level)
        apart = distances[nodes_of(tile.seen_from(around)).slices] / prototypes.limit
        values[nodes_of(tile).slices] = usable(pixels.cut(tile))[::STEP, ::STEP] / (1 + apart**4)

    parallel_map(fill, tiles_of(whole.shape))
    return Likeness(values, STEP)
