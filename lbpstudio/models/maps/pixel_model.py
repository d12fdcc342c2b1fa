"""`PixelModel`: what a set of references teaches about each pixel's class."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from lbpstudio.features.color import has_color
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import SAME_SIZE, Sample, slide_image
from lbpstudio.images.slide_images import SlideImage
from lbpstudio.images.units import GreyUnits
from lbpstudio.models.input_spec import InputSpec
from lbpstudio.models.maps.examples import Example, Examples, gather_examples
from lbpstudio.models.maps.features import Features, coarsest_cell
from lbpstudio.models.maps.grey_range import GreyRange, gain_to, sampled_values
from lbpstudio.models.maps.mapper import Mapper
from lbpstudio.models.maps.painting import marks_on
from lbpstudio.models.maps.slides import check_mappable, glimpse, is_large_slide, map_slide
from lbpstudio.models.maps.texture_map import TextureMap
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.runtime.arrays import Array

_MAPPERS_KEPT = 8


class Purpose(NamedTuple):
    """What a mapper was trained for."""

    cell: int
    color: bool
    pixel_size: float | None


def map_spec(references: Sequence[Sample], labels: Sequence[object] | Array = ()) -> InputSpec:
    return InputSpec.of(references, Descriptor(), labels)


def as_mapped(spec: InputSpec, sample: Sample, resample: bool = False) -> Sample:
    """In its own grey units, which a gain takes care of, and by default in its own pixels."""
    return replace(spec, units=None, pixel_size=spec.pixel_size if resample else None).convert(sample)


@dataclass(eq=False)
class PixelModel:
    """It trains when it is first asked for a map, and once more for each other window, pixel size or lack of color."""

    classes: tuple[str, ...]
    spec: InputSpec  # with color only if all references have it
    examples: Examples | None  # a model file has none, but only mappers
    window: int | None = None
    directed: bool = False
    mappers: dict[Purpose, Mapper] = field(default_factory=dict)

    @classmethod
    def fit(
        cls,
        references: Sequence[Sample],
        classes: Sequence[object] | Array,
        numbers: Array,
        spec: InputSpec,
        window: int | None = None,
        directed: bool = False,
    ) -> "PixelModel":
        """`numbers` gives each reference's position in `classes`. The spec's units and color are worked out here."""
        coarsest_cell(window)

        def gather(spec: InputSpec) -> Examples:
            return gather_examples(references, numbers, partial(as_mapped, spec))

        examples = gather(spec := replace(spec, color=True))
        if examples.on_background and not spec.keep_blank:  # paint on blank glass asks for glass to be mapped
            with_blank = gather(replace(spec, keep_blank=True))
            if len(with_blank.on_background) < len(examples.on_background):
                examples, spec = with_blank, replace(spec, keep_blank=True)
        units = GreyUnits.typical([GreyUnits.of(Pixels(piece.values)) for piece in examples.pieces])
        pieces = [piece._replace(gain=gain_to(units, piece.values)) for piece in examples.pieces]
        spec = replace(spec, units=units, color=all(has_color(piece.pixels) for piece in pieces))
        return cls(tuple(map(str, classes)), spec, examples._replace(pieces=pieces), window, directed)

    @classmethod
    def of_one(cls, sample: Sample, window: int | None, directed: bool = False) -> "PixelModel":
        return cls.fit([sample], [""], np.zeros(1, np.intp), map_spec([sample]), window, directed)

    @property
    def nbytes(self) -> int:
        return self.examples.nbytes if self.examples else 0

    def convert(self, sample: Sample) -> Sample:
        """As it is mapped. It keeps its own pixels where there are examples to bring to its pixel size."""
        if self.spec.pixel_size and not sample.resolution and is_large_slide(sample):
            sample = replace(sample, resolution=self.spec.pixel_size)
        return as_mapped(self.spec, sample, resample=self.examples is None)

    def gain(self, pixels: Pixels) -> float:
        """What brings an image to the references' grey units."""
        return gain_to(self.spec.units, sampled_values(pixels))

    def features(self, window: int | None = None, color: bool = True) -> Features:
        assert self.examples is not None
        images = {id(piece.values): piece.values * np.float64(piece.gain) for piece in self.examples.pieces}
        grey_range, cell = GreyRange.of(list(images.values())), coarsest_cell(self.window if window is None else window)
        return Features(grey_range, cell, len(self.spec.channels), color and self.spec.color, self.directed)

    def texture_map(self, sample: Sample, window: int | None = None) -> TextureMap:
        size, sample = sample.known_pixel_size, self.convert(sample)
        with sample.named_in_errors():
            if not (sample.resample_to or sample.perturbation) and (image := slide_image(sample)):
                return self._map_slide(image, window)
            pixels = sample.load()
            mapper = self.mapper(window, self.spec.color and has_color(pixels), sample.resample_to or size)
            marks = marks_on(pixels, self.examples.paintings) if self.examples else []
            texture_map = replace(mapper.with_gain(self.gain(pixels)).map(pixels, marks), pixel_size=size)
        if sample.resample_to:
            return texture_map.resized(replace(sample, resample_to=None).load().grey.shape)
        return texture_map

    def _map_slide(self, image: SlideImage, window: int | None) -> TextureMap:
        check_mappable(image)
        pixels, paintings = glimpse(image), self.examples.paintings if self.examples else []
        mapper = self.mapper(window, self.spec.color and has_color(pixels), image.sample.known_pixel_size)
        marks = [mark for painting in paintings if painting.image == image.level.key for mark in painting.marks]
        return map_slide(mapper.with_gain(self.gain(pixels)), image, marks)

    def mapper(self, window: int | None = None, color: bool = True, pixel_size: float | None = None) -> Mapper:
        """For images with or without color, at a pixel size; by default the references'."""
        cell = coarsest_cell(self.window if window is None else window)
        color, usual = color and self.spec.color, self.spec.pixel_size
        if self.examples is None:
            return self.mappers[Purpose(coarsest_cell(self.window), color, usual)].pooling_up_to(cell)
        differs = usual and pixel_size and abs(pixel_size / usual - 1) > SAME_SIZE
        purpose = Purpose(cell, color, pixel_size if differs else usual)
        mapper = self.mappers.get(purpose)
        if mapper is None:
            pieces = [piece.at_pixel_size(purpose.pixel_size) for piece in self.examples.pieces]
            mapper = self.mappers[purpose] = _trained(self.features(window, color), self.classes, pieces)
            for old in list(self.mappers)[:-_MAPPERS_KEPT]:
                self.mappers.pop(old, None)
        return mapper


def _trained(features: Features, classes: tuple[str, ...], pieces: Sequence[Example]) -> Mapper:
    """Training takes the classes in the order of their first examples, so that renaming one changes no map."""
    order = dict.fromkeys([*(spots.class_number for piece in pieces for spots in piece.spots), *range(len(classes))])
    ranks = np.argsort(list(order))
    renumbered = [
        piece._replace(spots=[spots._replace(class_number=int(ranks[spots.class_number])) for spots in piece.spots])
        for piece in pieces
    ]
    mapper = Mapper.train(features, classes, renumbered)
    weights, biases = mapper.network.output_weights[ranks], mapper.network.output_biases[ranks]
    return replace(mapper, network=mapper.network._replace(output_weights=weights, output_biases=biases))
