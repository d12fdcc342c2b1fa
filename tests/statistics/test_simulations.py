"""How often the tests are wrong, by seeded simulation. Run with `-m slow -s` for the figures in the manual."""

from functools import cache

import numpy as np
import pytest
from scipy.stats import binom

from lbpstudio.experiments.specimens import GRAIN
from lbpstudio.models.statistics.groups import compare_rows
from lbpstudio.models.statistics.regression import regress_rows
from tests.trials import specimen_tiles, study, variation

SIZES = pytest.mark.parametrize("trials", [30, pytest.param(1000, marks=pytest.mark.slow)])
DESIGNS = {
    "unpaired": {"sizes": (6, 6)},
    "paired": {"sizes": (8, 8), "paired": 8},
    "partly paired": {"sizes": (8, 7), "paired": 4},
    "three conditions": {"sizes": (3, 3, 4)},
    "unbalanced": {"sizes": (4, 10), "tiles": (2, 30)},
    "unequal spread": {"sizes": (5, 5), "spreads": (3, 1)},
    "few that spread widely": {"sizes": (4, 10), "spreads": (3, 1)},
    "many that spread widely": {"sizes": (4, 10), "spreads": (1, 3)},
}


def rates(tests):
    """Of a difference as a whole, and of any listed pattern."""
    return np.mean([(test.p_value < 0.05, bool(test.differences)) for test in tests], axis=0)


def usual(trials, rate=0.05):
    return np.array(binom.interval(0.999, trials, rate)) / trials


@cache
def pool(grain, count):
    """Specimens × tiles × features of generated images."""
    random = np.random.default_rng(round(100 * grain))
    return np.array([GRAIN.transform(specimen_tiles(random, grain, 8)) for _ in range(count)])


def drawn(random, pools, size):
    chosen = random.choice(len(pools[0]), (len(pools), size), replace=False)
    features = np.concatenate([tiles[specimens] for tiles, specimens in zip(pools, chosen, strict=True)])
    return np.concatenate(features), np.repeat(chosen, 8), np.repeat(range(len(pools)), 8 * size)


@SIZES
@pytest.mark.parametrize("name", DESIGNS)
def test_no_difference_is_found_in_about_one_study_of_twenty(name, trials):
    random = np.random.default_rng(1)
    tests = [compare_rows(*study(random, **DESIGNS[name])) for _ in range(trials)]
    (whole, listed), effect = rates(tests), np.mean([test.effect.value for test in tests])
    print(f"\n{name}: whole {whole:.1%}, patterns {listed:.1%}, mean effect {effect:.1%}")
    low, high = usual(trials)
    if "spreads" in DESIGNS[name]:  # a permutation test is then only approximate
        low, high = 0, usual(trials, 0.06)[1]
    assert low <= whole <= high
    assert listed <= high
    assert effect < 0.1  # it is never given as negative, so its mean is above zero


@SIZES
def test_images_of_one_kind_differ_only_by_chance_unless_tiles_are_the_unit(trials):
    random, tiles = np.random.default_rng(2), pool(1.5, min(trials, 200))
    studies = [drawn(random, [tiles, tiles], 6) for _ in range(trials)]
    whole, listed = rates(compare_rows(*one) for one in studies)
    naive, _ = rates(compare_rows(rows, range(len(rows)), levels) for rows, _, levels in studies[: trials // 5])
    print(f"\nimages: whole {whole:.1%}, patterns {listed:.1%}, with tiles as the unit {naive:.1%}")
    low, high = usual(trials)
    assert low <= whole <= high
    assert listed <= high
    assert naive > 0.25


@SIZES
def test_a_quarter_coarser_grain_is_found(trials):
    random, pools = np.random.default_rng(3), [pool(grain, min(trials, 200)) for grain in (1.5, 1.875)]
    tests = [compare_rows(*drawn(random, pools, 6)) for _ in range(trials)]
    everyone = np.concatenate([tiles.mean(axis=1) for tiles in pools])
    truth = compare_rows(everyone, range(len(everyone)), np.repeat([0, 1], len(pools[0]))).effect.value
    (whole, listed), covered = rates(tests), np.mean([test.effect.low <= truth <= test.effect.high for test in tests])
    effect = np.mean([test.effect.value for test in tests])
    print(f"\ngrain: whole {whole:.1%}, patterns {listed:.1%}, effect {effect:.1%} of {truth:.1%}, held {covered:.1%}")
    assert whole > 0.85
    assert listed > 0.75
    assert covered >= usual(trials, 0.95)[0]


@SIZES
@pytest.mark.parametrize(("paired", "shift"), [(False, 1), (False, 3), (True, 1), (True, 3)])
def test_the_interval_holds_the_true_effect(paired, shift, trials):
    random = np.random.default_rng(4)

    def effect(size):
        return compare_rows(*study(random, (size, size), size if paired else 0, (4, 4), shift=shift)).effect

    truth, effects = effect(min(2 * trials, 1000)).value, np.array([effect(6) for _ in range(trials)])
    covered = np.mean((effects[:, 1] <= truth) & (truth <= effects[:, 2]))
    print(f"\npaired {paired}: effect {effects[:, 0].mean():.1%} of {truth:.1%}, held {covered:.1%}")
    assert covered >= usual(trials, 0.95)[0]
    assert effects[:, 0].mean() == pytest.approx(truth, abs=0.08)


@SIZES
def test_noise_is_not_predicted(trials):
    random = np.random.default_rng(5)
    scores = np.array(
        [regress_rows(variation(random, 20), range(20), random.random(20)).r_squared for _ in range(trials)]
    )
    print(f"\nnoise: median R² {np.median(scores):.2f}, above zero {np.mean(scores > 0):.1%}")
    assert np.median(scores) < 0
    assert np.mean(scores > 0) <= usual(trials)[1]
