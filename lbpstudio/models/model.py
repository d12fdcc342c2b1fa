"""A fitted model: what it accepts, its classes and its references' features. It holds arrays and never a path."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lbpstudio.features.extractor import Extractor
from lbpstudio.features.scaled import as_histogram
from lbpstudio.images.regions import Rectangle
from lbpstudio.images.sample import Sample, slide_image
from lbpstudio.models.calibration import Calibration, calibrate
from lbpstudio.models.input_spec import InputSpec, suited
from lbpstudio.models.neighbors.adaptive import AdaptiveMatcher, at_base_radius
from lbpstudio.models.neighbors.matching import Comparison, Matcher
from lbpstudio.models.neighbors.voting import nearest, nearest_by_class
from lbpstudio.models.settings import Settings
from lbpstudio.models.splits import related_sets
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.checks import whole_in

if TYPE_CHECKING:
    from lbpstudio.models.maps.pixel_model import PixelModel
    from lbpstudio.models.maps.texture_map import TextureMap

_VALUES_AT_ONCE = 1 << 22  # bounds the queries' features and their block of the distance matrix
_CALIBRATING = threading.Lock()


class Verdict(NamedTuple):
    """All that is known of one query. Classes are positions in `classes_`, references positions in the fitted list."""

    scores: Array  # for each class; the highest wins
    comparison: Comparison
    model: "Model"
    k: int

    @property
    def winner(self) -> int:
        return int(self.scores.argmax())

    def ranking(self, count: int) -> Array:
        """The nearest references, nearest first."""
        return nearest(self.comparison.distances, count)

    @property
    def votes(self) -> Array:
        """For each class, among the k nearest."""
        return np.bincount(self.comparison.matcher.class_numbers[self.ranking(self.k)], minlength=len(self.scores))

    @property
    def class_distances(self) -> Array:
        """To each class's nearest reference."""
        return nearest_by_class(self.comparison.distances, self.comparison.matcher.class_numbers)

    @property
    def distance(self) -> float:
        return float(self.class_distances[self.winner])

    @property
    def radius_held(self) -> bool:
        """Whether the winner's adaptive radius did not fit the image."""
        return self.comparison.held is not None and bool(self.comparison.held[self.winner])

    @property
    def probabilities(self) -> Array:
        return self.model.calibration(self.comparison.matcher).probabilities(self.scores)

    @property
    def novelty(self) -> float:
        """How unlike every reference it is. The model's false-alarm rate puts the threshold at 1."""
        limit = self.model.calibration(self.comparison.matcher).limit(self.model.settings.false_alarm_rate)
        return float(self.comparison.strangeness.min() / limit)

    @property
    def unlike(self) -> bool:
        return self.novelty > 1


@dataclass(eq=False)
class Model:
    settings: Settings  # with the descriptor fitted, and with no color unless it is used
    spec: InputSpec
    classes: Array
    matcher: Matcher
    related: Array  # a number that references share if they are not independent
    pixel_model: "PixelModel | None"  # it trains only when a map is asked for
    test: dict[str, Any] | None = None  # its score, if it has been tested
    label_names: tuple[tuple[float | str, str], ...] = ()  # of the label images that it learned from
    for_maps: bool = False  # whether it learned from painted or labelled areas, and not from whole images
    calibrations: dict[bool, Calibration] = field(default_factory=dict)  # by whether color is used

    @classmethod
    def fit(
        cls,
        settings: Settings,
        references: Sequence[Sample],
        classes: Array,
        numbers: Array,
        related: Array | None = None,
        maps: bool = True,
    ) -> "Model":
        """`numbers` gives each reference's position in `classes`.

        By default, references are related by their groups and files. Without `maps` it cannot make them.
        """
        from lbpstudio.models.maps.pixel_model import PixelModel

        if not references:
            raise ValueError("There are no references. Give at least one image of each class.")
        check_neighbor_count(settings.k, len(references))
        spec = InputSpec.of(references, settings.extractor, numbers)
        samples = list(map(spec.convert, references))
        settings, maps = suited(settings, samples), maps and spec.volumes is None
        try:
            fitted, matcher = _fit_matcher(settings, samples, numbers, classes)
        except ValueError:
            widened = [_widened(sample, settings.extractor) for sample in samples] if maps else samples
            if widened == samples:
                raise
            fitted, matcher = _fit_matcher(settings, widened, numbers, classes)
        pixel_model = PixelModel.fit(references, classes, numbers, spec, directed=settings.directed) if maps else None
        if not matcher.uses_color:
            fitted, spec = replace(fitted, color=None), replace(spec, color=settings.descriptor.needs_color)
        related = related_sets(references, []) if related is None else related
        return cls(fitted, spec, classes, matcher, related, pixel_model)

    @property
    def nbytes(self) -> int:
        return self.matcher.nbytes + (self.pixel_model.nbytes if self.pixel_model else 0)

    def calibration(self, matcher: Matcher) -> Calibration:
        """It is worked out when first needed, since a plain prediction does without it."""
        if matcher.uses_color not in self.calibrations:
            with _CALIBRATING:
                known = self.calibrations.get(matcher.uses_color)
                self.calibrations[matcher.uses_color] = known or calibrate(matcher, self.related)
        return self.calibrations[matcher.uses_color]

    def explain(self, queries: Sequence[Sample]) -> Iterator[Verdict]:
        k = check_neighbor_count(self.settings.k, len(self.related))
        length = max(1, _VALUES_AT_ONCE // max(self.matcher.rows.shape))
        for first in range(0, len(queries), length):
            for comparison in self.matcher.compare(list(map(self.spec.convert, queries[first : first + length]))):
                yield Verdict(comparison.class_scores(k), comparison, self, k)

    def texture_map(self, sample: Sample, window: int | None = None) -> "TextureMap":
        if self.pixel_model is None:
            raise ValueError(f"This model was made {'for volumes, ' if self.spec.volumes else ''}without texture maps.")
        return self.pixel_model.texture_map(sample, window)


def _fit_matcher(settings: Settings, samples: list[Sample], numbers: Array, classes: Array) -> tuple[Settings, Matcher]:
    fitted = replace(settings, descriptor=as_histogram(settings.descriptor).fit(samples))
    if settings.scale == "adaptive":
        based = replace(settings, descriptor=at_base_radius(settings).fit(samples), color=None)
        return fitted, AdaptiveMatcher.fit(based, samples, numbers, classes)
    return fitted, Matcher.fit(fitted, samples, numbers, classes).train()


def _widened(sample: Sample, extractor: Extractor) -> Sample:
    """A stroke along the image's edge serves a map but holds no whole neighborhood, so its surroundings stand in."""
    from lbpstudio.models.maps.examples import marks_of

    if sample.mask is None:
        return sample
    box = marks_of(sample, 0)[0].box.grown(extractor.margin + 2)
    if image := slide_image(sample):
        box = Box(*(round(edge * image.level.downsample) for edge in box))
    try:
        extractor.check(sample.load(extractor.margin))
    except ValueError:
        return replace(sample, mask=Rectangle(box.left, box.top, *box.shape[::-1]))
    return sample


def check_neighbor_count(k: int, references: int) -> int:
    if whole_in("k", k, 1, 2**31) > references:
        raise ValueError(f"k is {k}, but there are only {references} references. Lower k or add references.")
    return int(k)
