"""Which specimens may exchange their conditions if the conditions do not matter."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, count, product

import numpy as np

from lbpstudio.models.statistics.specimens import centered, spread
from lbpstudio.runtime.arrays import Array

LEVEL = 0.05
PERMUTATIONS = 9999


@dataclass(frozen=True, eq=False)
class Design:
    """Conditions are shuffled within blocks.

    A specimen that occurs under several conditions is a block. The other specimens of one batch form one together.
    """

    rows: Array  # the positions of the means that are compared; the other arrays have a value for each
    conditions: Array  # numbered from 0
    blocks: Array
    paired: Array

    @classmethod
    def of(cls, specimens: Array, conditions: Array, batches: Array, among: Array) -> "Design":
        """For the conditions in `among`. A block with only one condition says nothing, and is left out."""
        rows = np.flatnonzero(np.isin(conditions, among))
        paired = np.bincount(specimens[rows])[specimens[rows]] > 1
        keys = np.where(paired, specimens[rows] + 1, 0) * (batches.max() + 1) + batches[rows]
        kinds = Counter(key for key, _ in set(zip(keys.tolist(), conditions[rows].tolist(), strict=True)))
        useful = np.array([kinds[key] > 1 for key in keys.tolist()])
        blocks = np.unique(keys[useful], return_inverse=True)[1]
        return cls(rows[useful], np.searchsorted(among, conditions[rows[useful]]), blocks, paired[useful])

    @cached_property
    def table(self) -> Array:
        """The number of specimens in each block × condition."""
        table = np.zeros((self.blocks.max() + 1, self.conditions.max() + 1), np.intp)
        np.add.at(table, (self.blocks, self.conditions), 1)
        return table

    @cached_property
    def sizes(self) -> Array:
        return np.bincount(self.conditions)

    @property
    def residual_freedom(self) -> int:
        return len(self.rows) - len(self.table) - len(self.sizes) + 1

    def compares(self, conditions: int) -> bool:
        """Whether blocks link all of that many conditions, and each of them has two specimens."""
        from scipy.sparse.csgraph import connected_components

        if len(self.sizes) < conditions or self.sizes.min() < 2 or self.residual_freedom < 1:
            return False
        return bool(connected_components(self.table.T @ self.table)[0] == 1)

    @cached_property
    def arrangements(self) -> int:
        return math.prod(map(_multinomial, self.table.tolist()))

    @property
    def exact(self) -> bool:
        return self.arrangements <= PERMUTATIONS + 1

    @property
    def smallest_p(self) -> float:
        """Conditions with the same numbers of specimens can swap names without changing the statistic."""
        swaps = math.prod(map(math.factorial, Counter(map(tuple, self.table.T.tolist())).values()))
        return max(swaps / self.arrangements, 1 / (PERMUTATIONS + 1))

    def scores(self, values: Array) -> Array:
        """Each feature as its deviation within the block, in units of its spread. The conditions have no say in it."""
        values = values[self.rows]
        scores = centered(values, self.blocks)
        for part in (self.paired, ~self.paired):  # pairs are far less noisy than separate specimens
            if part.any():
                scores[part] /= spread(scores[part], values[part])
        return scores

    def shuffles(self, seed: int, at_once: int) -> Iterator[Array]:
        """Runs of rearranged conditions: all that there are, or else a random draw."""
        members = [np.flatnonzero(self.blocks == block) for block in range(len(self.table))]
        if self.exact:
            orders = product(*(_orders(self.conditions[rows].tolist()) for rows in members))
            every = np.array([sum(order, ()) for order in orders])[:, np.argsort(np.concatenate(members))]
            yield from np.split(every, range(at_once, len(every), at_once))
            return
        random = np.random.default_rng(seed)
        by_size = [np.array([rows for rows in members if len(rows) == size]) for size in sorted(set(map(len, members)))]
        for start in range(0, PERMUTATIONS, at_once):
            shuffled = np.tile(self.conditions, (min(at_once, PERMUTATIONS - start), 1))
            for rows in by_size:
                shuffled[:, rows] = random.permuted(shuffled[:, rows], axis=2)
            yield shuffled


def specimens_needed(conditions: int, paired: bool) -> int:
    """The fewest in each condition with which p can be below the level."""
    swaps = math.factorial(conditions)
    return next(n for n in count(2) if swaps / (swaps**n if paired else _multinomial([n] * conditions)) < LEVEL)


def _multinomial(counts: list[int]) -> int:
    return math.factorial(sum(counts)) // math.prod(map(math.factorial, counts))


def _orders(labels: list[int]) -> Iterator[tuple[int, ...]]:
    """Each distinct order once."""
    rest = [label for label in labels if label != labels[0]]
    if not rest:
        yield tuple(labels)
        return
    for order, places in product(_orders(rest), combinations(range(len(labels)), len(labels) - len(rest))):
        whole = list(order)
        for place in places:
            whole.insert(place, labels[0])
        yield tuple(whole)
