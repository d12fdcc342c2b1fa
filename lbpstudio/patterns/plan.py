"""A descriptor's plan: what is sampled at each radius, and where each part lands in the histogram."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lbpstudio.patterns.filters import Filter
from lbpstudio.patterns.fourier import count_terms
from lbpstudio.patterns.mappings import MAPPINGS
from lbpstudio.patterns.neighborhoods import Offsets
from lbpstudio.patterns.variants import VARIANTS
from lbpstudio.runtime.arrays import Array

MAX_BINS = 1 << 20
CONTRAST = "contrast"  # the name of the part that holds a contrast measure's bins


class Learned(NamedTuple):
    """What `fit` learned for one radius."""

    contrast_edges: tuple[float, ...] = ()
    dominant_counts: tuple[int, ...] = ()  # one for each pattern part
    gain: float = 1.0  # from grey units to those of a relative or default threshold


class Probe(NamedTuple):
    """Filter the image, then sample it at these offsets."""

    filters: tuple[Filter, ...]
    offsets: Offsets


class Part(NamedTuple):
    """One label map."""

    name: str
    bins: int
    bits: int = 0  # the width of its pattern; 0 if it is a single bit, a count or a contrast
    mapping: str = "none"

    @property
    def histogram_bins(self) -> int:
        return count_terms(self.bits) if self.mapping == "hf" else self.bins


@dataclass(frozen=True)
class Stage:
    """One variant at one radius."""

    variant: str
    radius: float
    probe: Probe
    margin: int
    groups: tuple[tuple[Part, ...], ...]  # the parts of a group are counted jointly
    threshold: float = 0.0
    scales_threshold: bool = False  # it is a default in 8-bit grey levels, which follows the range of a float image
    normalize: bool = False
    relative_threshold: bool = False
    contrast: str | None = None
    grid: tuple[int, int] = (1, 1)
    strict_mask: bool = False
    inner: Probe | None = None  # the next ring inward and the center, for a variant that samples filtered rings
    center: Probe | None = None
    learned: Learned | None = None
    weight: float = 1.0

    @cached_property
    def parts(self) -> dict[str, Part]:
        parts = {part.name: part for group in self.groups for part in group}
        return dict(sorted(parts.items(), key=lambda item: item[0] == CONTRAST))

    @property
    def probes(self) -> list[Probe]:
        return [probe for probe in (self.probe, self.inner, self.center) if probe is not None]

    @cached_property
    def is_dominant(self) -> bool:
        return any(part.mapping == "dominant" for part in self.parts.values())

    @property
    def needs_fit(self) -> bool:
        return self.learned is None and (self.contrast is not None or self.is_dominant or self.relative_threshold)

    def learns_labels_of(self, part: Part) -> bool:
        """Whether this label map, and not only the histogram, depends on the references."""
        return part.name == CONTRAST or self.relative_threshold

    @property
    def cells(self) -> int:
        return self.grid[0] * self.grid[1]


class Section(NamedTuple):
    """A run of histogram bins: an array of `shape`, flattened. Its axes are the grid cell and then each part."""

    stage: Stage
    parts: tuple[Part, ...]
    names: tuple[str, ...]  # the parts' names in the whole descriptor
    shape: tuple[int, ...]
    start: int

    @property
    def bins(self) -> slice:
        return slice(self.start, self.start + math.prod(self.shape))


class Layout(NamedTuple):
    """Where pixels are tallied, and what each cell of the histogram weighs."""

    edges: list[int]  # where each section's tallies start, before `dominant` sorts and cuts them
    firsts: list[int]  # each stage's first section
    first_cells: Array  # each section's
    cell_starts: Array  # these four have a value for each cell of each section
    cell_lengths: Array
    cell_weights: Array
    cell_sections: Array


@dataclass(frozen=True)
class Plan:
    stages: tuple[Stage, ...]

    @cached_property
    def margin(self) -> int:
        return max(stage.margin for stage in self.stages)

    @cached_property
    def scales_threshold(self) -> bool:
        return any(stage.scales_threshold for stage in self.stages)

    @cached_property
    def names(self) -> list[dict[str, str]]:
        """Each stage's parts under the shortest names that tell them apart: "sign", "sign@2" or "clbp.sign@2"."""
        for style in ("{part}", "{part}@{radius:g}", "{variant}.{part}@{radius:g}", "{position}.{part}@{radius:g}"):
            names = [
                {
                    part: style.format(part=part, radius=stage.radius, variant=stage.variant, position=position)
                    for part in stage.parts
                }
                for position, stage in enumerate(self.stages)
            ]
            flat = [name for of_stage in names for name in of_stage.values()]
            if len(set(flat)) == len(flat):
                break
        return names

    @cached_property
    def parts(self) -> dict[str, tuple[Stage, Part]]:
        return {
            names[part.name]: (stage, part)
            for stage, names in zip(self.stages, self.names, strict=True)
            for part in stage.parts.values()
        }

    @cached_property
    def sections(self) -> list[Section]:
        sections: list[Section] = []
        for stage, names in zip(self.stages, self.names, strict=True):
            kept = iter(stage.learned.dominant_counts if stage.learned else ())
            for group in stage.groups:
                axes = [next(kept, part.bins) if part.mapping == "dominant" else part.histogram_bins for part in group]
                start = sections[-1].bins.stop if sections else 0
                sections.append(Section(stage, group, tuple(names[p.name] for p in group), (stage.cells, *axes), start))
        return sections

    @cached_property
    def bins(self) -> int:
        return int(self.sections[-1].bins.stop)

    @cached_property
    def layout(self) -> "Layout":
        rows = [
            (s.shape[0], math.prod(p.bins for p in s.parts), s.stage.weight / len(s.stage.groups))
            for s in self.sections
        ]
        cells, lengths, weights = (np.array(column) for column in zip(*rows, strict=True))
        edges = np.cumsum([0, *cells * lengths]).tolist()
        firsts = np.cumsum([0, *(len(stage.groups) for stage in self.stages)]).tolist()
        cell_lengths = np.repeat([math.prod(s.shape[1:]) for s in self.sections], cells)
        return Layout(
            edges,
            firsts,
            cells.cumsum() - cells,
            cell_lengths.cumsum() - cell_lengths,
            cell_lengths,
            np.repeat(weights, cells),
            np.repeat(range(len(rows)), cells),
        )

    @cached_property
    def by_filters(self) -> list[list[int]]:
        """The stages' positions, grouped by the filtered plane that they sample."""
        groups: dict[tuple[Filter, ...], list[int]] = {}
        for position, stage in enumerate(self.stages):
            groups.setdefault(stage.probe.filters, []).append(position)
        return list(groups.values())

    def check_size(self) -> None:
        if self.fits:
            return
        allowed = set.intersection(*(set(VARIANTS[stage.variant].mappings) for stage in self.stages))
        fitting = [name for name in ("riu2", "u2", "min") if name in allowed and self._size(name) <= MAX_BINS]
        remedy = (
            f"Use mapping {' or '.join(fitting)}."
            if fitting
            else "Use fewer points, cells or joint parts; for a 5×5 census, use the rank variant."
        )
        raise ValueError(f"This histogram would have {self._size():,} bins, and the limit is {MAX_BINS:,}. {remedy}")

    @cached_property
    def fits(self) -> bool:
        """Whether the histogram is within the limit on bins."""
        return self._size() <= MAX_BINS

    def _size(self, mapping: str | None = None) -> int:
        return sum(
            stage.cells * math.prod(MAPPINGS[mapping].bins(p.bits) if mapping and p.bits else p.bins for p in group)
            for stage in self.stages
            for group in stage.groups
        )
