"""Mapping a slide tile by tile. Only the labels are ever held whole, and tiles of glass are never read."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from lbpstudio.images.reading import Pixels
from lbpstudio.images.regions import Region
from lbpstudio.images.sample import Sample
from lbpstudio.images.slide_images import SlideImage
from lbpstudio.images.slide_levels import INTERACTIVE, downsample_to_fit
from lbpstudio.images.slides import slide_at
from lbpstudio.models.maps.features import STEP, TILE, tiles_of
from lbpstudio.models.maps.mapper import Mapper, nodes_of
from lbpstudio.models.maps.painting import Mark
from lbpstudio.models.maps.texture_map import TextureMap
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.cache import ResultCache, uncached
from lbpstudio.runtime.tasks import in_steps, parallel_map

MAX_MAPPED = 230_000_000  # pixels; measuring and saving hold the labels up to three times
_TILES_AT_ONCE = 2  # mapping takes about 120 bytes for each pixel of a tile and its margin
_LARGE_TILE = 1024  # of a large slide; a multiple of every cell
_BLOCK_CACHE = 1 << 28  # bytes, of which pixels get a quarter
_GLIMPSE = 1 << 20  # pixels


def is_large_slide(sample: Sample) -> bool:
    slide = sample.path and slide_at(sample.path, sample.page)
    return bool(slide and slide.shape[0] * slide.shape[1] > INTERACTIVE)


def check_mappable(image: SlideImage) -> None:
    if image.size > MAX_MAPPED:
        rows, columns = image.box.shape
        finest = (image.sample.resolution or 0) * (image.size / MAX_MAPPED) ** 0.5
        raise ValueError(
            f"At this resolution the map would have {columns:,} × {rows:,} pixels, and the limit is {MAX_MAPPED:,}. "
            f"Choose {math.ceil(10 * finest) / 10:g} µm a pixel or more, or crop the slide."
        )


def glimpse(image: SlideImage) -> Pixels:
    """The whole slide, small. It says whether there is color, and which grey units."""
    level = image.level._replace(downsample=downsample_to_fit(image.level.slide.shape, _GLIMPSE))
    return SlideImage.of(replace(image.sample, mask=None, crop=None), level).load(None)


def map_slide(mapper: Mapper, image: SlideImage, marks: Sequence[Mark] = ()) -> TextureMap:
    """It equals the map of all the pixels at once. Marks are counted from the slide's corner."""
    check_mappable(image)
    whole, origin = Box.of(image.box.shape), (image.box.top, image.box.left)
    nodes = nodes_of(whole).shape
    labels: Array = np.full(whole.shape, -1, mapper.label_type)
    confidence, unlike = np.zeros(nodes, np.float16), np.zeros(nodes, bool)

    # The features of a large slide would only push all else out of the cache. Neighbors share pixels, though.
    is_large, blocks = image.size > INTERACTIVE, ResultCache(_BLOCK_CACHE)

    def is_wanted(tile: Box) -> bool:
        if isinstance(image.mask, Region) and not all(image.mask.bounds.within(tile).shape):
            return False
        return not image.skips_glass or image.level.has_tissue(tile)

    def fill(tile: Box) -> None:
        around = tile.grown(mapper.features.margin).within(whole)
        box = around.moved(*origin)
        near = [mark.seen_from(box) for mark in marks if all(mark.box.within(box).shape)]
        with blocks.active() if is_large else nullcontext():
            pixels = image.part(box)
        part = mapper.map_box(pixels, tile.seen_from(around), near)
        labels[tile.slices] = part.labels
        confidence[nodes_of(tile).slices], unlike[nodes_of(tile).slices] = part.confidence, part.unlike

    tiles = [
        tile for tile in tiles_of(whole.shape, _LARGE_TILE if is_large else TILE) if is_wanted(tile.moved(*origin))
    ]
    at_once = _TILES_AT_ONCE if image.size <= MAX_MAPPED // 2 else 1
    with uncached() if is_large else nullcontext():
        for first in in_steps(range(0, len(tiles), at_once)):
            parallel_map(fill, tiles[first : first + at_once])
    size = image.sample.known_pixel_size
    return TextureMap(labels, mapper.classes, confidence, unlike, STEP, size, image.level.downsample)
