"""Whether the texture of specimens differs between conditions, and the report on it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lbpstudio.experiments.regress import Regression, regress, regress_described
from lbpstudio.experiments.result import Result
from lbpstudio.experiments.specimens import GRAIN, Described, describe_specimens
from lbpstudio.features.extractor import Extractor
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import ImageLike, as_sample
from lbpstudio.images.volume import VIEWS
from lbpstudio.models.labels import class_order, one_spelling
from lbpstudio.models.screening import a_few
from lbpstudio.models.settings import Settings
from lbpstudio.models.statistics.effects import Estimate
from lbpstudio.models.statistics.groups import GroupTest, check_conditions, compare_rows
from lbpstudio.models.statistics.patterns import Pattern, differing_patterns
from lbpstudio.models.statistics.regression import MIN_SPECIMENS
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.variables import Variable, read_variable
from lbpstudio.reports import findings
from lbpstudio.reports.exports import Table
from lbpstudio.reports.methods import comparison_methods
from lbpstudio.reports.report import Block, Report, write_folder
from lbpstudio.reports.specimen_charts import Example, LitImages, PatternChanges, SpecimenDots
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.cache import caching
from lbpstudio.runtime.checks import one_of

__all__ = ["Comparison", "analyze", "compare"]

KINDS = ("auto", "categories", "numbers")

_DRAWN, _LISTED, _LIT, _LIT_CONDITIONS = 12, 40, 3, 8  # the most that the page shows
_LIT_SIDE = 256  # pixels; in a larger view, single ones could not be seen


@dataclass(frozen=True, eq=False)
class Comparison(Result):
    """What `compare_groups` returns. Its table has a row for each specimen, and it saves as a folder with the report.

    Parameters
    ----------
    dataset, settings, table, summary, details : object
        As in `Result`.
    described : Described
        The usable `images`, with their `features` and `specimens`.
    test : GroupTest
        The `conditions`, the specimens' `dots`, and for more than two conditions their `pairs`.
    patterns : list of Pattern
        The features that differ after correction, the clearest first. Each has a `title`, a `p_value`, its `means`
        under the conditions, and its `change` from the `first` condition to the `second` with a 95% interval.
    sentences : list of str
        The findings, with the answer first.
    caveats : list of str
        What cannot be concluded.
    methods : str
        A paragraph for a paper.
    regression : Result or None
        What `regress` gives, if the conditions are three or more numbers.

    Examples
    --------
    >>> result = compare_groups(["photographs/brick.png", "photographs/grass.png"], ["brick", "grass"])
    >>> result.p_value, result.sentences[0]
    (None, 'No p-value can be given for the texture as a whole.')
    """

    described: Described
    test: GroupTest
    patterns: list[Pattern]
    sentences: list[str]
    caveats: list[str]
    methods: str
    regression: Regression | None

    suffixes = ()

    @property
    def p_value(self) -> float | None:
        """For the texture as a whole. It is None if no test is possible, and `caveats` then says why."""
        return self.test.p_value

    @property
    def effect(self) -> Estimate | None:
        """The share of the variation that goes with the condition, as `value`, and its 95% interval `low` to `high`."""
        return self.test.effect

    @property
    def examples(self) -> dict[str, int]:
        """For each condition, the position in `described.images` of the image that is nearest to its mean."""
        test = self.test
        features, means = (np.delete(x, test.undefined, 1) for x in (self.described.features, test.condition_means))
        scales, levels = np.nanstd(features, axis=0), np.array(self.described.levels)
        distances = (np.nansum(((features - mean) / np.where(scales, scales, 1)) ** 2, axis=1) for mean in means)
        return {
            name: int(np.where(levels == name, distance, np.inf).argmin())
            for name, distance in zip(test.conditions, distances, strict=True)
        }

    def locate(self, pattern: Pattern, image: ImageLike) -> Array:
        """Find where in an image a pattern lies.

        Parameters
        ----------
        pattern : Pattern
            One of `patterns`.
        image : array, path or Sample
            Any image. It is brought to the pixel size of the comparison, and the answer back to its own.

        Returns
        -------
        ndarray of bool
            True at the pixels that are counted as this pattern, in the shape of the image after any crop.
        """
        if pattern.bin is None:
            raise ValueError(f"The feature {pattern.name} belongs to a whole image, so it lies at no single pixels.")
        if (sample := as_sample(image)).dimensions == 3 or self.described.spec.volumes:
            raise ValueError("Patterns are located only in 2-D images, and not in volumes.")
        with caching():
            places, shape = pattern.bin.locate(self.described.spec.convert(sample)), sample.load().grey.shape
        nearest = ((2 * np.arange(new) + 1) * old // (2 * new) for new, old in zip(shape, places.shape, strict=True))
        return places if places.shape == shape else places[np.ix_(*nearest)]

    @property
    def report(self) -> Report:
        """The figures, tables and methods that `save` writes."""
        test, patterns = self.test, findings.pattern_table(self.test, self.patterns)
        blocks: list[Block] = [" ".join(self.sentences), *self.caveats, *self.dataset.notes, *self.dataset.problems]
        blocks += [
            SpecimenDots("One dot for each specimen", test),
            "The axes were found without the conditions, so they cannot invent a separation, and may miss a real one. "
            "Bars are means, and lines join the dots of one specimen.",
        ]
        blocks += [findings.overall_table(test)] if test.design else []
        blocks += [findings.pair_table(test)] if test.pairs else []
        appendix = [self.table, *findings.feature_tables(test, self.described.feature_names), self._image_table()]
        if self.patterns:
            blocks += [PatternChanges("The clearest changes", self.patterns[:_DRAWN]), *self._lit_images()]
            (blocks if len(self.patterns) <= _LISTED else appendix).append(patterns)
        if self.regression:
            blocks += [self.regression.chart, f"Methods of the regression. {self.regression.methods}"]
            appendix.append(self.regression.table)
        return Report("Comparison", [*blocks, f"Methods. {self.methods}"], self.metadata, appendix)

    def _image_table(self) -> Table:
        rows = [
            [entry.where, entry.sample.page, entry.title, level, specimen]
            for (entry, level), specimen in zip(self.described.images, self.described.specimens, strict=True)
        ]
        return Table("Images", ("file", "page", "region", "condition", "specimen"), rows)

    def _lit_images(self) -> list[Block]:
        patterns = [pattern for pattern in self.patterns if pattern.bin][:_LIT]
        if not patterns or self.described.spec.volumes:
            return []
        examples, named = [], {name for pattern in patterns for name in (pattern.first, pattern.second)}
        for condition, position in self.examples.items():
            if len(self.test.conditions) > _LIT_CONDITIONS and condition not in named:
                continue
            sample, name = self.described.samples[position], self.described.images[position].entry.caption
            with caching():
                pixels, places = sample.load(), [pattern.bin.locate(sample) for pattern in patterns if pattern.bin]
            view = middle_of(pixels).slices
            examples.append(Example(condition, name, pixels.grey[view], [place[view] for place in places]))
        return [
            LitImages("Where the patterns lie", patterns, examples),
            f"Each row shows up to {_LIT_SIDE} × {_LIT_SIDE} pixels of the image that is nearest to its condition's "
            "mean, with the pattern in orange. In a drawn pattern, white neighbors have their bit set, which in plain "
            "LBP means that they are at least as bright as the center. A grey ring is any non-uniform pattern.",
        ]

    def _write(self, path: Path) -> None:
        write_folder(path, self.report, self.dataset.files)


def middle_of(pixels: Pixels, side: int = _LIT_SIDE) -> Box:
    """A view of the middle of the pixels that count."""
    inside = np.isfinite(pixels.grey) & (True if pixels.mask is None else pixels.mask)
    rows = np.flatnonzero(inside.any(axis=1))
    columns, row = np.flatnonzero(inside.any(axis=0)), rows[len(rows) // 2]
    column = (across := np.flatnonzero(inside[row]))[len(across) // 2]
    edges = []
    for middle, (first, last) in ((row, rows[[0, -1]]), (column, columns[[0, -1]])):
        start = int(max(min(middle - side // 2, last + 1 - side), first))
        edges += [start, int(min(start + side, last + 1))]
    return Box(*edges)


def compare_groups(
    samples: Iterable[ImageLike],
    conditions: Iterable[Any],
    descriptor: Extractor | None = None,
    *,
    paired: bool = True,
    imaged_alike: bool = False,
    objects: str = "labels",
    seed: int = 0,
) -> Comparison:
    """Test whether texture differs between two or more conditions, with the specimen as the unit.

    Parameters
    ----------
    samples : iterable of array, path or Sample
        The images. The `group` of a `Sample` is its specimen. If none has one, each image is taken as a specimen.
        Regions and pages of one file, and copies of one picture, are always one specimen.
    conditions : iterable
        Each image's condition.
    descriptor : Extractor, optional
        What gives the features. The default is `lbp` with `riu2` at radii 1, 2, 4 and 7, with Gaussian support.
    paired : bool, default True
        A specimen that occurs under several conditions is compared with itself. Pass False if the specimens were
        numbered anew in each condition, so that equal names are different specimens.
    imaged_alike : bool, default False
        Compare specimens of different pixel size or bit depth after converting them, and JPEG files with others. By
        default a specimen is compared only with those that were imaged as it was, since a conversion leaves traces
        that pass for a difference.
    objects : {"labels", "connected", "mask", "image"}, default "labels"
        What is described where there are masks, as in `measure`. A specimen is the mean of all its objects.
    seed : int, default 0
        Chooses the permutations, if there are more than 10,000.

    Returns
    -------
    Comparison
        With the `p_value`, the `effect`, the `patterns` that differ, and a `summary` in words.

    References
    ----------
    M. Anderson, D. Walsh, K. Clarke, R. Gorley and E. Guerra-Castro, "Some solutions to the multivariate
    Behrens–Fisher problem for dissimilarity-based analyses", Australian & New Zealand Journal of Statistics 59, 2017.

    P. Westfall and S. Young, "Resampling-based multiple testing", Wiley, 1993.

    Examples
    --------
    >>> from scipy.ndimage import gaussian_filter
    >>> random, blurs = np.random.default_rng(0), [1, 1, 1, 1, 1, 2, 2, 2, 2, 2]
    >>> tiles = [
    ...     Sample(gaussian_filter(random.random((64, 64)), blur), group=mouse)
    ...     for mouse, blur in enumerate(blurs)
    ...     for tile in range(3)
    ... ]
    >>> round(compare_groups(tiles, ["fine"] * 15 + ["coarse"] * 15).p_value, 4)
    0.0079
    """
    return compare(
        Dataset.of(samples, conditions),
        None,
        descriptor,
        paired=paired,
        imaged_alike=imaged_alike,
        objects=objects,
        seed=seed,
    )


def compare(
    dataset: Dataset,
    by: str | None = None,
    descriptor: Extractor | None = None,
    *,
    only: Sequence[str] = (),
    paired: bool = True,
    imaged_alike: bool = False,
    objects: str = "labels",
    seed: int = 0,
) -> Comparison:
    """Do what `compare_groups` does, for a data set.

    Parameters
    ----------
    dataset : Dataset
        The images. Their groups are the specimens.
    by : str, optional
        The heading of a class list's column of conditions. By default the classes are the conditions.
    descriptor : Extractor, optional
        As in `compare_groups`.
    only : sequence of str, optional
        The conditions to compare, by default all.
    paired, imaged_alike, objects, seed : optional
        As in `compare_groups`.

    Returns
    -------
    Comparison
        The outcome.

    Examples
    --------
    >>> from lbpstudio.experiments.compare import compare
    >>> compare(read_dataset("tissue"), only=["stroma", "tumor"]).p_value
    0.2
    """
    variable = _narrowed(read_variable(dataset, by), only)
    check_conditions(wanted := sorted(set(variable.levels) - {""}, key=class_order))
    with caching():
        described = describe_specimens(dataset, variable, descriptor or GRAIN, paired, objects)
    if len(left := set(described.levels)) < 2:
        lost = a_few([name for name in wanted if name not in left])
        causes = described.dataset.problems[:5] or described.dataset.notes
        raise ValueError("\n".join([f"There is nothing to compare: no image of {lost} could be used.", *causes]))
    imaging = None if imaged_alike else described.imaging
    test = compare_rows(described.pooled, described.specimens, described.levels, imaging, seed)
    patterns = differing_patterns(test, described.feature_names, described.extractor, described.spec.channels)
    sentences = [findings.verdict(test), *findings.comparison_sentences(test, patterns), *described.object_sentences]
    caveats, preparation = [described.unit] if described.unit else [], described.preparation
    caveats += findings.comparison_limits(test, "" if imaged_alike else described.ways)
    if volumes := described.spec.volumes:
        preparation += f" Each image was a volume, and was described {VIEWS[volumes.view]}."
    if described.ways and not imaged_alike:
        preparation += " Specimens were compared only with those of the same pixel size, bit depth and compression."
    elif described.ways:
        caveats.append(f"{described.ways} They were compared all the same, so a difference may come from that.")
    regression = None
    if not variable.doubt and len(test.conditions) > 2 and test.design and test.specimens >= MIN_SPECIMENS:
        regression = regress_described(described, variable, seed)
        sentences += ["The conditions are numbers, so they were also predicted.", *regression.sentences]
        caveats += regression.caveats
    sentences, caveats = list(dict.fromkeys(sentences)), list(dict.fromkeys(caveats))
    return Comparison(
        described.dataset,
        Settings(described.extractor),
        findings.specimen_table(test),
        " ".join([*sentences, *caveats]),
        {"by": variable.name, "seed": seed, "p_value": test.p_value, "pixel_size": described.spec.pixel_size},
        described,
        test,
        patterns,
        sentences,
        caveats,
        comparison_methods(test, described.extractor, preparation, seed, described.part),
        regression,
    )


def analyze(
    dataset: Dataset,
    by: str | None = None,
    descriptor: Extractor | None = None,
    *,
    kind: str = "auto",
    only: Sequence[str] = (),
    paired: bool = True,
    imaged_alike: bool = False,
    objects: str = "labels",
    seed: int = 0,
) -> Comparison | Regression:
    """Compare or regress, as `lbpstudio compare` does.

    Parameters
    ----------
    dataset : Dataset
        The images. Their groups are the specimens.
    by, descriptor : optional
        As in `compare`.
    kind : {"auto", "categories", "numbers"}
        What the values are. With "auto", more than six different numbers are regressed on, and all else is compared.
    only, paired, imaged_alike, objects, seed : optional
        As in `compare`. Naming conditions in `only` makes the values categories.

    Returns
    -------
    Result
        What `compare` or `regress` returns.

    Examples
    --------
    >>> from lbpstudio.experiments.compare import analyze
    >>> len(analyze(read_dataset("tissue")).test.conditions)
    8
    """
    if one_of("kind of values", kind, KINDS) == "numbers" and only:
        raise ValueError("Conditions can be chosen among categories, but not in a regression.")
    if kind == "numbers" or (kind == "auto" and not only and read_variable(dataset, by).is_measurement):
        return regress(dataset, by, descriptor, paired=paired, objects=objects, seed=seed)
    return compare(
        dataset, by, descriptor, only=only, paired=paired, imaged_alike=imaged_alike, objects=objects, seed=seed
    )


def _narrowed(variable: Variable, only: Sequence[str]) -> Variable:
    if not only:
        return variable
    levels = sorted(set(variable.levels) - {""}, key=class_order)
    wanted = one_spelling(list(map(str, only)), levels)
    for name in wanted:
        one_of("condition", name, levels)
    return variable._replace(levels=[level if level in wanted else "" for level in variable.levels])
