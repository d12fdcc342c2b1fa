"""`Descriptor`: a frozen choice of settings, and all that can be computed with it."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np

from lbpstudio.features.extractor import Extractor, Sum
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import ImageLike, Mask, as_samples, load
from lbpstudio.patterns.bins import column_names
from lbpstudio.patterns.errors import NotFitted
from lbpstudio.patterns.options import OPTIONS, as_radii, resolve
from lbpstudio.patterns.plan import Learned, Part, Plan, Stage
from lbpstudio.patterns.stages import build_stages
from lbpstudio.patterns.variants import VARIANTS
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.cache import cached
from lbpstudio.runtime.checks import one_of, whole_in

if TYPE_CHECKING:
    from lbpstudio.patterns.engine.run import Run


def join_channels(histograms: Sequence[Array]) -> Array:
    """Side by side along the last axis, with equal weight."""
    return histograms[0] if len(histograms) == 1 else np.concatenate(histograms, axis=-1) / len(histograms)


class PatternExtractor(Extractor):
    """What a single descriptor and a sum of descriptors both offer."""

    @property
    @abstractmethod
    def terms(self) -> "tuple[Descriptor, ...]":
        """The single descriptors in it, in order."""

    @abstractmethod
    def with_terms(self, terms: "Sequence[Descriptor]") -> "PatternExtractor":
        """The same sum, of other terms."""

    def replace(self, **changes: Any) -> "PatternExtractor":
        """A copy with the same settings changed in every term."""
        return self.with_terms([term.replace(**changes) for term in self.terms])

    @abstractmethod
    def _stages(self) -> tuple[Stage, ...]: ...

    @cached_property
    def plan(self) -> Plan:
        return Plan(self._stages())

    @property
    def parts(self) -> tuple[str, ...]:
        """The names of the label maps."""
        return tuple(self.plan.parts)

    @property
    def margin(self) -> int:
        """How many pixels from the edge are not counted."""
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
        self.run(pixels, (1, 0)).check_countable()

    def find_part(self, part: str | int | None) -> tuple[Stage, Part]:
        parts = self.plan.parts
        if isinstance(part, str):
            return parts[one_of("part", part, parts)]
        return list(parts.values())[0 if part is None else whole_in("part", part, 0, len(parts) - 1)]

    def labels(self, image: ImageLike, part: str | int | None = None) -> Array:
        """The bin of every pixel, in the image's shape and the smallest unsigned dtype that holds the bins.

        `part` is a name or position in `parts`; the first by default. Pixels near the edge see the image mirrored.
        """
        stage, chosen = self.find_part(part)
        if stage.learns_labels_of(chosen):
            self.check_fitted()
        return self.run(load(image)).labels(stage, chosen)

    def contrast_map(self, image: ImageLike, part: str | int | None = None) -> Array:
        """The contrast measure before binning, as float64, at the radius of `part`. It needs no fit."""
        stage, _ = self.find_part(part)
        if stage.contrast is None:
            raise ValueError("This descriptor has no contrast measure. Set contrast to var, ci or mean-ci.")
        return self.run(load(image)).contrast(stage)

    def valid(self, image: ImageLike, mask: Mask = None) -> Array:
        """True at the pixels that a histogram counts."""
        return self.run(load(image, mask)).valid()

    def histogram(self, image: ImageLike, mask: Mask = None) -> Array:
        """The share of the counted pixels in each bin: 1-D float64 that sums to 1, laid out as `plan.sections`.

        A `Sample` with several channels gives their histograms one after another.
        """
        return self.describe(load(image, mask, self.margin))

    def histograms(self, images: Iterable[ImageLike]) -> Array:
        """One histogram a row, computed on all threads."""
        return self.transform(images)

    def describe(self, pixels: Pixels) -> Array:
        """The histogram of pixels that are already loaded."""
        from lbpstudio.patterns.engine.tallying import histogram

        self.plan.check_size()
        self.check_fitted()
        return join_channels([histogram(self.plan, self.run(plane).counts()) for plane in pixels.planes])

    def fit(self, references: Iterable[ImageLike]) -> Self:
        """A copy with its contrast edges, dominant counts and relative threshold learned from these images alone."""
        from lbpstudio.patterns.learning import learn

        samples = as_samples(references)
        blank = self.with_terms([replace(term, learned=None) for term in self.terms])
        if not blank.needs_fit:
            return self
        by_stage = iter(cached(lambda: ("fit", blank, *(s.key for s in samples)), lambda: learn(blank.plan, samples)))
        terms = []
        for term in self.terms:
            learned = tuple(filter(None, islice(by_stage, len(term.radii))))
            terms.append(replace(term, learned=learned or None))
        fitted = self.with_terms(terms)
        assert isinstance(fitted, type(self))
        return fitted

    @overload
    def __add__(self, other: "PatternExtractor") -> "DescriptorSum": ...
    @overload
    def __add__(self, other: Extractor) -> Sum: ...
    def __add__(self, other: Extractor) -> Sum:
        return DescriptorSum(self, other) if isinstance(other, PatternExtractor) else super().__add__(other)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "plan"}

    def run(self, pixels: Pixels, normalization: tuple[float, float] | None = None) -> "Run":
        from lbpstudio.patterns.engine.run import Run  # imported late, as numba is slow to load

        return Run(self.plan, pixels, normalization=normalization)

    def check_fitted(self) -> None:
        if self.needs_fit:
            raise NotFitted(
                "This descriptor learns its contrast bins, dominant patterns or threshold from references. "
                "Call descriptor.fit(references) first and use the descriptor that it returns."
            )


_DEFAULT: Any = None  # stands for the default of the chosen variant, which replaces it


@dataclass(frozen=True, repr=False)
class Descriptor(PatternExtractor):
    """An LBP operator: where to sample, how samples become bits, and how codes become bins.

    Neighbor p of P lies at (row − R·sin 2πp/P, column + R·cos 2πp/P) and weighs 2^p. A sample that ties with its
    threshold counts as ≥. The settings are described in docs/reference.md; one that does not apply is refused.

    >>> Descriptor("lbp", points=8, radius=1, mapping="riu2").histogram(np.zeros((9, 9))).tolist()
    [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0]
    """

    variant: str = "lbp"
    points: int = _DEFAULT
    radius: float | tuple[float, ...] = _DEFAULT
    mapping: str = _DEFAULT
    _: KW_ONLY
    neighborhood: str = _DEFAULT
    cross_radius: float | None = None
    angle: float | None = None
    threshold: float | None = None
    components: tuple[str, ...] | None = None
    join: str | None = None
    contrast: str | None = None
    contrast_bins: int | None = None
    contrast_join: str | None = None
    smooth: bool = False
    normalize: bool = False
    relative_threshold: bool | None = None
    denoise: str | None = None
    denoise_size: float | None = None
    grid: tuple[int, int] = (1, 1)
    strict_mask: bool = False
    learned: tuple[Learned, ...] | None = None  # one for each radius, set by `fit`

    def __post_init__(self) -> None:
        given = self.settings
        if str(self.variant) in VARIANTS and VARIANTS[self.variant].neighborhoods == ("window",):
            # A window is named by its radius or by its number of neighbors, and it is a square.
            given["radius"] = 2 if self.radius is None and self.points == 24 else self.radius
            given["points"] = None if self.points == 8 else self.points
            given["neighborhood"] = None if self.neighborhood == "square" else self.neighborhood
        vars(self).update(resolve(given))
        if self.learned is not None and (
            len(self.learned) != len(self.radii)
            or any(len(stage.contrast_edges) != (self.contrast_bins or 1) - 1 for stage in self.learned)
        ):
            raise ValueError("What was learned does not fit these settings. Use replace(), then fit() again.")

    @property
    def settings(self) -> dict[str, Any]:
        """Every option's value. `Descriptor(**settings)` is this descriptor before any fit."""
        return {option.name: getattr(self, option.name) for option in OPTIONS}

    @property
    def radii(self) -> tuple[float, ...]:
        return as_radii(self.radius)

    @property
    def terms(self) -> "tuple[Descriptor, ...]":
        return (self,)

    def with_terms(self, terms: "Sequence[Descriptor]") -> "Descriptor":
        (term,) = terms
        return term

    def replace(self, **changes: Any) -> "Descriptor":
        """A copy with some settings changed and nothing learned.

        Other settings give way where they no longer fit. Those still at their default take the new default.
        """
        kept = self._chosen_settings()
        if "denoise" in changes:
            kept.pop("denoise_size", None)  # a width and a σ are not the same quantity
        for name in changes:
            one_of("setting", name, self.settings)
        return Descriptor(**resolve(kept | changes, lenient=kept.keys() - changes.keys()))

    def _chosen_settings(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        settings = self.settings
        domains = {option.name: option.domain(settings) for option in OPTIONS}
        return {
            name: settings[name]
            for name, domain in domains.items()
            if domain is not None and as_radii(settings[name]) != as_radii(domain.default)
        }

    def _stages(self) -> tuple[Stage, ...]:
        return build_stages(self.settings, self.learned)

    def __repr__(self) -> str:
        shown = {"points": self.points, "radius": self.radius, "mapping": self.mapping} | self._chosen_settings()
        shown.pop("variant", None)
        arguments = "".join(f", {name}={value!r}" for name, value in shown.items())
        return f"Descriptor({self.variant!r}{arguments}{', learned=...' if self.learned else ''})"


@dataclass(frozen=True, repr=False)
class DescriptorSum(PatternExtractor, Sum):
    """A sum of descriptors. It runs in one pass, over the pixels that both sides can count."""

    left: PatternExtractor
    right: PatternExtractor

    @property
    def terms(self) -> tuple[Descriptor, ...]:
        return self.left.terms + self.right.terms

    def with_terms(self, terms: Sequence[Descriptor]) -> "DescriptorSum":
        split = len(self.left.terms)
        return DescriptorSum(self.left.with_terms(terms[:split]), self.right.with_terms(terms[split:]))

    def _stages(self) -> tuple[Stage, ...]:
        return tuple(
            replace(stage, weight=stage.weight / 2) for stage in self.left.plan.stages + self.right.plan.stages
        )
