"""What a reference marks on a slide. Its parts may lie far apart, so it is painted tile by tile."""

import numpy as np

from lbpstudio.images.regions import Region
from lbpstudio.images.slide_images import SlideImage
from lbpstudio.images.slide_levels import grid_over, shrunk
from lbpstudio.models.maps.features import TILE
from lbpstudio.models.maps.painting import Mark
from lbpstudio.runtime.arrays import Box, evenly_spaced
from lbpstudio.runtime.tasks import check_cancelled

_MOST_TILES = 32  # of one reference
_COARSER = 16  # a region that spans more tiles is first sought in a picture that is so much smaller


def slide_marks(image: SlideImage, class_number: int) -> list[Mark]:
    """In the level's pixels. Glass is taken off them, unless they lie mostly on it."""
    marks = []
    for tile in _tiles_under(image):
        check_cancelled()
        inside = np.ones(tile.shape, bool) if image.mask is None else image.inside(tile)
        assert inside is not None
        if all((box := Box.around(inside)).shape):
            marks.append(Mark(class_number, box.moved(tile.top, tile.left), inside[box.slices].copy()))
    if image.skips_glass and not (image.mask is not None and is_on_glass(image, marks)):
        marks = [mark._replace(inside=mark.inside & image.level.tissue(mark.box)) for mark in marks]
    if not (marks := [mark for mark in marks if mark.inside.any()]):
        raise ValueError("The region is empty or lies outside the image.")
    return marks


def is_on_glass(image: SlideImage, marks: list[Mark]) -> bool:
    on_tissue = sum(np.count_nonzero(mark.inside & image.level.tissue(mark.box)) for mark in marks)
    return bool(2 * on_tissue < sum(np.count_nonzero(mark.inside) for mark in marks))


def _tiles_under(image: SlideImage) -> list[Box]:
    region = image.mask
    bounds = region.bounds.within(image.box) if isinstance(region, Region) else image.box
    tiles = [tile.within(bounds) for tile in grid_over(bounds, TILE)] if all(bounds.shape) else []
    if not isinstance(region, Region):
        tiles = [tile for tile in tiles if image.level.has_tissue(tile)] or tiles
    elif len(tiles) > _MOST_TILES:
        around = _coarse(bounds).grown(2)
        painted = shrunk(region, _COARSER).paint(around)
        tiles = [tile for tile in tiles if painted[_coarse(tile).grown(2).seen_from(around).slices].any()]
    return [tiles[n] for n in evenly_spaced(len(tiles), _MOST_TILES)]


def _coarse(box: Box) -> Box:
    return Box(*(edge // _COARSER for edge in box))
