"""`Descriptor`: a frozen choice of settings for an LBP operator."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from lbpstudio.patterns.extractor import PatternExtractor
from lbpstudio.patterns.options import OPTIONS, as_radii, resolve
from lbpstudio.patterns.plan import Learned, Stage
from lbpstudio.patterns.stages import build_stages
from lbpstudio.patterns.variants import VARIANTS
from lbpstudio.runtime.checks import one_of

_DEFAULT: Any = None  # stands for the default of the chosen variant, which replaces it


@dataclass(frozen=True, repr=False)
class Descriptor(PatternExtractor):
    """An LBP operator: where to sample, how samples become bits, and how codes become bins.

    Neighbor p of P lies at (row − R·sin 2πp/P, column + R·cos 2πp/P) and weighs 2^p. A sample that ties with its
    threshold counts as ≥. A setting that does not apply is refused. The manual's reference page defines each choice.

    Parameters
    ----------
    variant : str, default "lbp"
        How samples become bits: "lbp", "ltp", "clbp", "ni", "median", "centralized", "fuzzy", "mrelbp", "census" or
        "rank".
    points : int, default 8
        The number of neighbors P, at most 32.
    radius : float or sequence of float, optional
        R in pixels, from 0.5 to 64. The histograms of several radii are concatenated. The default is 1, and
        (2, 4, 6, 8) for mrelbp.
    mapping : str, optional
        How codes become bins: "none", "min", "u2", "riu2", "number", "nearest", "dominant" or "hf". The default is
        riu2 where the variant allows it.
    neighborhood : str, optional
        Where the neighbors lie: "circle" (the default), "square", "ellipse" or "blocks". Census and rank use "window".
    cross_radius : float, optional
        An ellipse's other radius at the first R, by default half of R. It grows in proportion at further radii.
    angle : float, optional
        The direction of an ellipse's R and of neighbor 0, in degrees counterclockwise from east. The default is 0.
    threshold : float, optional
        The threshold t, in the image's grey units. The default is 0 for lbp, 1 for centralized, and 5 for ltp and
        fuzzy. On floats that all lie between −2 and 2 the default is divided by 255, and on the stain channel of a
        `Sample` by 2000. After `fit` on floats, every float image gets the references' default.
    components : sequence of str, optional
        The parts to use, by default all: "upper" and "lower" for ltp; "sign", "magnitude" and "center" for clbp;
        "center", "neighbor" and "radial" for mrelbp.
    join : {"joint", "concatenated"}, optional
        How several parts make a histogram. By default ltp concatenates them, and clbp and mrelbp count them jointly.
    contrast : {"var", "ci", "mean-ci"}, optional
        A measure of local contrast to add. Its bins are learned by `fit`.
    contrast_bins : int, optional
        The number of contrast bins, by default 16. Each holds an equal share of the references' pixels.
    contrast_join : {"joint", "concatenated"}, optional
        How the contrast and the pattern make a histogram. The default is joint.
    smooth : bool, default False
        Whether to blur in proportion to R / P, so that each neighbor stands for the area around it.
    normalize : bool, default False
        Whether to bring the image to mean 128 and deviation 20, so that thresholds and contrast ignore exposure and
        bit depth.
    relative_threshold : bool, optional
        Whether t is measured on a scale where the median reference has deviation 20. The scale is learned by `fit`.
    denoise : {"gaussian", "median"}, optional
        A filter to apply first.
    denoise_size : float, optional
        The Gaussian's σ, by default 1, or the median's width, by default 3.
    grid : (int, int), default (1, 1)
        The rows and columns of cells, each of which gets a histogram.
    strict_mask : bool, default False
        Whether a pixel counts only if all its samples lie in the mask, and not just its center.
    learned : tuple, optional
        What `fit` learned for each radius. Leave it to `fit` to set this.

    References
    ----------
    T. Ojala, M. Pietikäinen and T. Mäenpää, "Multiresolution gray-scale and rotation invariant texture classification
    with local binary patterns", IEEE TPAMI 24(7), 2002. :doi:`10.1109/TPAMI.2002.1017623`

    Examples
    --------
    >>> Descriptor("lbp", points=8, radius=1, mapping="riu2").histogram(np.zeros((9, 9))).tolist()
    [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0]
    >>> Descriptor("clbp", radius=(1, 3)).histogram("photographs/brick.png").shape
    (400,)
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
        """The radii as a tuple, even if there is only one."""
        return as_radii(self.radius)

    @property
    def terms(self) -> "tuple[Descriptor, ...]":
        return (self,)

    def with_terms(self, terms: "Sequence[Descriptor]") -> "Descriptor":
        (term,) = terms
        return term

    def replace(self, **changes: Any) -> "Descriptor":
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
