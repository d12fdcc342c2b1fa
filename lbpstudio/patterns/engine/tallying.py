"""From one stage's codes on one tile to tallies, and from tallies to a histogram."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from lbpstudio.patterns.engine import counting, rules, soft_kernels
from lbpstudio.patterns.engine.kernels import WIDTH
from lbpstudio.patterns.engine.mapping_kernels import apply_mapping, mapping_table
from lbpstudio.patterns.engine.rules import RULES, View
from lbpstudio.patterns.errors import TooSmall
from lbpstudio.patterns.fourier import power_spectrum
from lbpstudio.patterns.mappings import OF_HISTOGRAMS
from lbpstudio.patterns.plan import CONTRAST, Part, Plan
from lbpstudio.patterns.variants import VARIANTS
from lbpstudio.runtime.arrays import Array

_FEW_EDGES = 32


def part_labels(view: View, parts: list[Part]) -> dict[str, Array]:
    labels = RULES[view.stage.variant](view) if any(part.name != CONTRAST for part in parts) else {}
    for part in parts:
        if part.bits:
            apply_mapping(part.mapping, labels[part.name], part.bits)
        elif part.name == CONTRAST:
            assert view.stage.learned is not None
            edges = _search_table(view.stage.learned.contrast_edges)
            digitize = counting.count_edges_reached if len(edges) <= _FEW_EDGES else counting.digitize
            labels[CONTRAST] = view.run(digitize, rules.contrast(view), edges)
    return labels


@lru_cache(maxsize=64)
def _search_table(edges: tuple[float, ...]) -> Array:
    return np.array(edges + (math.nan,) * ((1 << len(edges).bit_length()) - len(edges)))


def joint_keys(view: View, cells: Array | None) -> Iterator[tuple[Array | None, Part | None]]:
    """For each group of parts: every center's joint bin, and the fuzzy part, which is left out of that bin."""
    stage = view.stage
    soft = VARIANTS[stage.variant].soft
    labels = part_labels(view, [part for part in stage.parts.values() if not (soft and part.bits)])
    for group in stage.groups:
        keys = cells
        for part in group:
            if not (soft and part.bits):
                keys = (
                    labels[part.name] if keys is None else view.run(counting.join, keys, labels[part.name], part.bins)
                )
        yield keys, group[0] if soft and group[0].bits else None


def tally(view: View, counted: Array | None, edges: list[int], tallies: Array) -> None:
    """Add the tile's pixels to this stage's sections, which start at `edges`."""
    tile, stage = view.tile, view.stage
    for position, (keys, soft) in enumerate(joint_keys(view, cell_numbers(view))):
        first, stop = edges[position : position + 2]
        if soft is not None:
            weights = count_softly(view, soft, keys, (stop - first) // soft.bins, counted)
            tallies[0, first:stop] += weights.reshape(stage.cells, -1, soft.bins).swapaxes(1, 2).ravel()
            continue
        assert keys is not None
        if counted is None:
            counting.count_all(keys, tile.grid, first, tallies)
        else:
            counting.count(keys, tile.stride, counted, first, tallies)


def cell_numbers(view: View) -> Array | None:
    """The cells of a grid divide the counted area evenly and are numbered row by row."""
    tile, grid = view.tile, view.stage.grid
    if view.stage.cells == 1:
        return None
    area, centers = tile.scene.interior, tile.centers
    if area.bottom - area.top < grid[0] or area.right - area.left < grid[1]:
        rows, columns = (cells + 2 * tile.scene.margin for cells in grid)
        raise TooSmall(f"A grid of {grid[0]}×{grid[1]} cells needs an image of at least {rows} rows × {columns}.")
    row = (np.arange(centers.top, centers.bottom) - area.top) * grid[0] // (area.bottom - area.top)
    column = (np.arange(centers.left, centers.right) - area.left) * grid[1] // (area.right - area.left)
    numbers = tile.new(np.uint32)
    np.add((row * grid[1]).astype(np.uint32)[:, None], column.astype(np.uint32), out=tile.as_grid(numbers))
    return numbers


def count_softly(view: View, part: Part, keys: Array | None, key_count: int, counted: Array | None) -> Array:
    """The soft histogram of the pixels under each key: keys × bins."""
    tile = view.tile
    wanted = tile.new(np.bool_)
    wanted.fill(False)
    tile.as_grid(wanted)[...] = True if counted is None else counted
    if keys is None and part.mapping == "riu2":
        return _count_riu2_softly(view, part.bits, wanted)[None]
    positions = np.flatnonzero(wanted)
    ends = [len(positions)]
    if keys is not None:
        chosen = keys[positions].astype(np.min_scalar_type(key_count))  # narrow keys get NumPy's radix sort
        positions = positions[np.argsort(chosen, kind="stable")]
        ends = np.bincount(chosen, minlength=key_count).cumsum().tolist()
    memberships, table = rules.memberships(view), mapping_table(part.mapping, part.bits)
    split = part.bits // 2
    low, high = (tile.work(max(1 << bits, 2), soft_kernels.SOFT_CHUNK) for bits in (split, part.bits - split))
    low[1] = 0  # a single bit leaves this half with no second code
    sums = tile.work(len(high) // 2, len(low) * 2 * soft_kernels.LANES).reshape(len(high) // 2, len(low) // 2, -1)
    counts = np.zeros((key_count, part.bins))
    for key, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
        if end > start:
            sums.fill(0)
            soft_kernels.count_softly(memberships, positions[start:end], low, high, sums)
            by_code = sums.reshape(*sums.shape[:2], 2, 2, -1).sum(axis=4).swapaxes(1, 2).reshape(len(high), -1)
            counts[key] = np.bincount(table, by_code[:, : 1 << split].ravel(), part.bins)
    return counts


def _count_riu2_softly(view: View, points: int, wanted: Array) -> Array:
    work, sums = view.tile.work(3, (points + 1) * WIDTH), view.tile.work(2, (points + 1) * WIDTH)
    sums.fill(0)
    soft_kernels.count_uniform_softly(view.ring, view.threshold, wanted.view(np.uint8), work, sums)
    by_ones, by_zeros = sums.reshape(2, -1, WIDTH).sum(axis=2)
    uniform = by_ones + by_zeros[::-1]
    return np.append(uniform, max(np.count_nonzero(wanted) - uniform.sum(), 0))


def histogram(plan: Plan, counts: Array) -> Array:
    """Normalize counts along the last axis. A stage's sections, and their non-empty cells, weigh the same."""
    layout, counts = plan.layout, map_histograms(plan, counts)
    totals = np.add.reduceat(counts, layout.cell_starts, axis=-1)
    is_filled = totals > 0
    filled = np.add.reduceat(is_filled, layout.first_cells, axis=-1, dtype=int).take(layout.cell_sections, axis=-1)
    divisors = np.where(is_filled, totals * filled, 1) / layout.cell_weights
    return np.asarray(counts / divisors.repeat(layout.cell_lengths, axis=-1))


def map_histograms(plan: Plan, counts: Array) -> Array:
    """Sort and cut the sections of `dominant`, and transform those of `hf`, along the last axis."""
    if not any(section.parts[0].mapping in OF_HISTOGRAMS for section in plan.sections):
        return counts
    kept = []
    for section, first, stop in zip(plan.sections, plan.layout.edges, plan.layout.edges[1:], strict=False):
        by_cell = counts[..., first:stop].reshape(*counts.shape[:-1], section.shape[0], -1)
        if section.parts[0].mapping == "dominant":
            by_cell = np.sort(by_cell)[..., ::-1][..., : section.shape[1]]
        elif section.parts[0].mapping == "hf":
            by_cell = power_spectrum(by_cell)
        kept.append(by_cell.reshape(*counts.shape[:-1], -1))
    return np.concatenate(kept, axis=-1)
