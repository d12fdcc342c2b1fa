"""`PatternExtractor`: all that can be computed with a descriptor, or with a sum of them."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np

from lbpstudio.features.extractor import Extractor, Sum, cached_features, describe_in_batches
from lbpstudio.features.objects import Objects, Rows
from lbpstudio.images.reading import Pixels
from lbpstudio.images.regions import Region
from lbpstudio.images.sample import ImageLike, Mask, Sample, as_sample, as_samples, load
from lbpstudio.images.volume import require_image
from lbpstudio.patterns.bins import column_names
from lbpstudio.patterns.errors import NotFitted
from lbpstudio.patterns.plan import Part, Plan, Stage
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.cache import cached, is_caching
from lbpstudio.runtime.checks import one_of, whole_in

if TYPE_CHECKING:
    from lbpstudio.patterns.descriptor import Descriptor
    from lbpstudio.patterns.engine.run import Run


def join_channels(histograms: Sequence[Array]) -> Array:
    """Side by side along the last axis, with equal weight."""
    return histograms[0] if len(histograms) == 1 else np.concatenate(histograms, axis=-1) / len(histograms)


def _listed(images: Iterable[ImageLike]) -> Sequence[ImageLike]:
    """As `as_samples`, but grey arrays stay bare: wrapping a small one takes as long as its histogram."""
    if not isinstance(images, list | tuple) and not (isinstance(images, np.ndarray) and np.ndim(images) == 3):
        return as_samples(images)
    as_samples(images[:1])  # refuses one color image
    is_grey = all(isinstance(image, np.ndarray) and image.ndim == 2 for image in images)
    return list(images) if is_grey else as_samples(images)


class PatternExtractor(Extractor):
    """The base class of `Descriptor` and of sums of descriptors."""

    @property
    @abstractmethod
    def terms(self) -> "tuple[Descriptor, ...]":
        """The single descriptors in it, in order."""

    @abstractmethod
    def with_terms(self, terms: "Sequence[Descriptor]") -> "PatternExtractor":
        """Build a descriptor or sum of the same structure from other terms.

        Parameters
        ----------
        terms : sequence of Descriptor
            One for each of `terms`.

        Returns
        -------
        Descriptor or sum of descriptors
            The new terms, with the weights of the old ones.
        """

    def replace(self, **changes: Any) -> "PatternExtractor":
        """Copy the descriptor with some settings changed in every term, and nothing learned.

        Other settings move to the nearest value that still fits. Those at their default take the new default.

        Parameters
        ----------
        **changes
            The new settings, as for `Descriptor`.

        Returns
        -------
        Descriptor or sum of descriptors
            The copy.

        Examples
        --------
        >>> Descriptor(points=24, radius=3).replace(variant="fuzzy")
        Descriptor('fuzzy', points=12, radius=3.0, mapping='riu2')
        """
        return self.with_terms([term.replace(**changes) for term in self.terms])

    @abstractmethod
    def _stages(self) -> tuple[Stage, ...]: ...

    @cached_property
    def plan(self) -> Plan:
        """What is sampled at each radius, and where each part lies in the histogram."""
        return Plan(self._stages())

    @property
    def parts(self) -> tuple[str, ...]:
        """The names of the label maps."""
        return tuple(self.plan.parts)

    @property
    def margin(self) -> int:
        return self.plan.margin

    @property
    def length(self) -> int:
        self.plan.check_size()
        return self.plan.bins

    @cached_property
    def needs_fit(self) -> bool:
        return any(stage.needs_fit for stage in self.plan.stages)

    @property
    def grey_units(self) -> set[str]:
        return {
            "relative" if stage.relative_threshold and not stage.contrast else "absolute"
            for stage in self.plan.stages
            if (stage.threshold or stage.contrast) and not stage.normalize
        }

    def feature_names(self, channels: Sequence[object] = (None,)) -> list[str]:
        return column_names(self.plan, channels)

    def check(self, pixels: Pixels) -> None:
        from lbpstudio.patterns.planes import runs_on

        (next(runs_on(self.plan, pixels)) if pixels.scales else self.run(pixels, (1, 0))).check_countable()

    def find_part(self, part: str | int | None) -> tuple[Stage, Part]:
        """Look up a label map in the plan.

        Parameters
        ----------
        part : str or int, optional
            A name or position in `parts`. The default is the first.

        Returns
        -------
        stage : Stage
            The variant and radius that give the map.
        part : Part
            The map's name, mapping and number of bins.
        """
        parts = self.plan.parts
        if isinstance(part, str):
            return parts[one_of("part", part, parts)]
        return list(parts.values())[0 if part is None else whole_in("part", part, 0, len(parts) - 1)]

    def labels(self, image: ImageLike, part: str | int | None = None) -> Array:
        """Compute the bin of every pixel. Near the edge, the image is mirrored.

        Parameters
        ----------
        image : array, path or Sample
            The image.
        part : str or int, optional
            A name or position in `parts`. The default is the first.

        Returns
        -------
        ndarray
            The label map, in the image's shape and the smallest unsigned dtype that holds the bins.

        Examples
        --------
        >>> Descriptor("clbp").labels("photographs/brick.png", "magnitude").shape
        (512, 512)
        """
        stage, chosen = self.find_part(part)
        if stage.learns_labels_of(chosen):
            self.check_fitted()
        return self.run(load(image)).labels(stage, chosen)

    def contrast_map(self, image: ImageLike, part: str | int | None = None) -> Array:
        """Compute every pixel's contrast measure, before binning. This needs no fit.

        Parameters
        ----------
        image : array, path or Sample
            The image.
        part : str or int, optional
            A name or position in `parts`, whose radius is used. The default is the first.

        Returns
        -------
        ndarray
            The measure as float64, in the image's shape.
        """
        stage, _ = self.find_part(part)
        if stage.contrast is None:
            raise ValueError("This descriptor has no contrast measure. Set contrast to var, ci or mean-ci.")
        return self.run(load(image)).contrast(stage)

    def valid(self, image: ImageLike, mask: Mask = None) -> Array:
        """Find the pixels that a histogram counts.

        Parameters
        ----------
        image : array, path or Sample
            The image.
        mask : array, path or region, optional
            Nonzero on the pixels that count.

        Returns
        -------
        ndarray of bool
            True where a pixel is in the mask, is at least `margin` from the edge, and samples no NaN.
        """
        return self.run(load(image, mask)).valid()

    def histogram(self, image: ImageLike, mask: Mask = None) -> Array:
        """Compute the share of the counted pixels in each bin.

        Parameters
        ----------
        image : array, path or Sample
            The image. The histograms of a `Sample` with several channels are concatenated.
        mask : array, path or region, optional
            Nonzero on the pixels that count.

        Returns
        -------
        ndarray
            1-D float64 that sums to 1, in the order of `feature_names`.
        """
        return self._in_units_of(image).describe(load(image, mask, self.margin))

    def histograms(self, images: Iterable[ImageLike]) -> Array:
        """Compute the histograms of many images, on all threads. This is the same as `transform`.

        Parameters
        ----------
        images : iterable of array, path or Sample
            The images, which may differ in size.

        Returns
        -------
        ndarray
            One histogram in each row.
        """
        return self.transform(images)

    def transform(self, images: Iterable[ImageLike]) -> Array:
        caching, margin = is_caching(), self.margin

        def load_plain(image: ImageLike) -> Pixels | None:
            return None if caching or self._in_units_of(image) is not self else load(image, None, margin)

        def alone(image: ImageLike) -> Array:
            return cached_features(self._in_units_of(image), as_sample(image))

        rows = describe_in_batches(self, _listed(images), load_plain, alone)
        return np.array(rows or np.empty((0, self.length)))

    def describe(self, pixels: Pixels) -> Array:
        return self._describe_several([pixels])[0]

    def _describe_several(self, images: Sequence[Pixels]) -> list[Array]:
        from lbpstudio.patterns.engine.stacks import histograms
        from lbpstudio.patterns.planes import Planes

        self.plan.check_size()
        self.check_fitted()
        if any(pixels.scales for pixels in images):
            return [Planes(self.plan, one).histogram() if one.scales else self.describe(one) for one in images]
        rows = iter(histograms(self.plan, [plane for pixels in images for plane in pixels.planes]))
        return [join_channels([next(rows), *islice(rows, len(pixels.others))]) for pixels in images]

    def describe_objects(self, pixels: Pixels, objects: Objects) -> Rows:
        from lbpstudio.patterns.engine.objects import object_histograms

        self.plan.check_size()
        self.check_fitted()
        planes = [object_histograms(self.plan, plane, objects) for plane in pixels.planes]
        return Rows.side_by_side(planes, [1 / len(planes)] * len(planes))

    def fit(self, references: Iterable[ImageLike]) -> Self:
        """Learn the contrast bins, the number of dominant patterns and the unit of the threshold.

        Parameters
        ----------
        references : iterable of array, path or Sample
            The images to learn from. Whatever was learned before is forgotten.

        Returns
        -------
        Descriptor or sum of descriptors
            A fitted copy, or the descriptor itself if it has nothing to learn.

        Examples
        --------
        >>> fitted = Descriptor(contrast="var").fit(["photographs/brick.png", "photographs/grass.png"])
        >>> fitted.histogram("photographs/gravel.png").shape
        (160,)
        """
        from lbpstudio.patterns.learning import learn

        samples = as_samples(references)
        blank = self.with_terms([replace(term, learned=None) for term in self.terms])
        if not blank.needs_fit and not blank.plan.scales_threshold:
            return self
        by_stage = iter(cached(lambda: ("fit", blank, *(s.key for s in samples)), lambda: learn(blank.plan, samples)))
        terms = []
        for term in self.terms:
            learned = tuple(filter(None, islice(by_stage, len(term.radii))))
            terms.append(replace(term, learned=learned or None))
        fitted = self.with_terms(terms)
        assert isinstance(fitted, type(self))
        return self if fitted == self else fitted

    def _in_units_of(self, image: ImageLike) -> Self:
        """A region is loaded without the rest of its image, but must get that image's default threshold."""
        if not (isinstance(image, Sample) and isinstance(image.mask, Region)):
            return self
        undecided = self.plan.scales_threshold and not self.needs_fit and not any(term.learned for term in self.terms)
        return self.fit([image]) if undecided else self

    @overload
    def __add__(self, other: "PatternExtractor") -> "DescriptorSum": ...
    @overload
    def __add__(self, other: Extractor) -> Sum: ...
    def __add__(self, other: Extractor) -> Sum:
        return DescriptorSum(self, other) if isinstance(other, PatternExtractor) else super().__add__(other)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "plan"}

    def run(self, pixels: Pixels, normalization: tuple[float, float] | None = None) -> "Run":
        """Set up the engine on a loaded image, to compute several maps or parts of one.

        Parameters
        ----------
        pixels : Pixels
            What `Sample.load` returns.
        normalization : (float, float), optional
            The gain and offset for `normalize`. By default they are measured on the pixels.

        Returns
        -------
        Run
            The plan, bound to the image.
        """
        from lbpstudio.patterns.engine.run import Run  # imported late, as numba is slow to load

        return Run(self.plan, require_image(pixels), normalization=normalization)

    def check_fitted(self) -> None:
        """Raise `NotFitted` if the descriptor has yet to learn from references."""
        if self.needs_fit:
            raise NotFitted(
                "This descriptor learns its contrast bins, dominant patterns or threshold from references. "
                "Call descriptor.fit(references) first and use the descriptor that it returns."
            )


@dataclass(frozen=True, repr=False)
class DescriptorSum(PatternExtractor, Sum):
    """A sum of descriptors. It runs in one pass, over the pixels that both sides can count."""

    left: PatternExtractor
    right: PatternExtractor

    @property
    def terms(self) -> "tuple[Descriptor, ...]":
        return self.left.terms + self.right.terms

    def with_terms(self, terms: "Sequence[Descriptor]") -> "DescriptorSum":
        split = len(self.left.terms)
        return DescriptorSum(self.left.with_terms(terms[:split]), self.right.with_terms(terms[split:]), self.share)

    def _stages(self) -> tuple[Stage, ...]:
        return tuple(
            replace(stage, weight=stage.weight * share)
            for side, share in ((self.left, self.share), (self.right, 1 - self.share))
            for stage in side.plan.stages
        )
