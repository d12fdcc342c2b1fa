"""The statistics on small tables, against SciPy and against what must not matter."""

from itertools import permutations

import numpy as np
import pytest
from scipy import stats

from lbpstudio.models.statistics.design import Design, specimens_needed
from lbpstudio.models.statistics.groups import compare_rows
from lbpstudio.models.statistics.permutation import corrected_pairs
from lbpstudio.models.statistics.regression import regress_rows
from lbpstudio.reports.findings import comparison_limits, p_text, verdict
from tests.trials import study, variation


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_one_paired_feature_is_scipys_exact_test(random):
    a, b = random.normal(size=(2, 9)) + np.array([[0], [2.5]])
    test = compare_rows(np.r_[a, b][:, None], [*range(9)] * 2, ["a"] * 9 + ["b"] * 9)
    expected = stats.permutation_test((b, a), lambda x, y: np.mean(x - y), permutation_type="samples")
    assert test.p_value == pytest.approx(expected.pvalue)
    assert test.differences[0].change[1:] == pytest.approx(tuple(stats.ttest_rel(b, a).confidence_interval()))


def test_one_unpaired_feature_has_welchs_interval_and_kelleys_effect(random):
    a, b = random.normal(size=(2, 7)) + np.array([[0], [2]])
    test = compare_rows(np.r_[a, b][:, None], range(14), ["a"] * 7 + ["b"] * 7)
    welch = stats.ttest_ind(b, a, equal_var=False)
    assert test.differences[0].change[1:] == pytest.approx(tuple(welch.confidence_interval()))
    assert test.effect.value == pytest.approx(1 - (a.var(ddof=1) + b.var(ddof=1)) / 2 / np.r_[a, b].var(ddof=1))


def test_an_exact_test_visits_each_arrangement_once():
    conditions = np.array([0, 1, 2, 1, 0, 0, 2])
    design = Design.of(np.array([0, 1, 2, 3, 1, 4, 5]), conditions, np.zeros(7, int), np.arange(3))
    visited = [tuple(row) for rows in design.shuffles(0, 16) for row in rows.tolist()]
    assert sorted(visited) == sorted({order for order in permutations(conditions) if {order[1], order[4]} == {0, 1}})
    assert len(visited) == design.arrangements


@pytest.mark.parametrize(
    "design", [{"sizes": (9, 12)}, {"sizes": (7, 7, 7), "paired": 7}, {"sizes": (9, 8), "paired": 4}]
)
def test_order_names_and_units_do_not_matter(random, design):
    features, specimens, conditions = study(random, shift=0.3, **design)
    order = random.permutation(len(features))
    test = compare_rows(features, specimens, conditions)
    shuffled = compare_rows(features[order], [specimens[n][::-1] for n in order], [conditions[n] for n in order])
    assert (shuffled.p_value, shuffled.effect, shuffled.pairs) == (test.p_value, test.effect, test.pairs)
    rescaled = compare_rows(features * -np.logspace(6, -6, 20) + 1, specimens, conditions)
    assert rescaled.effect.value == pytest.approx(test.effect.value)
    assert rescaled.p_value == pytest.approx(test.p_value, abs=0.02)


def test_more_tiles_of_the_same_specimens_add_no_certainty(random):
    features, specimens, conditions = study(random, (5, 5))
    more = compare_rows(np.tile(features, (20, 1)), specimens * 20, conditions * 20)
    assert more.p_value == compare_rows(features, specimens, conditions).p_value


def test_the_dots_do_not_depend_on_the_conditions(random):
    features = random.normal(size=(12, 500))
    first, second = (
        {dot.specimen: dot.position for dot in compare_rows(features, range(12), list(labels)).dots}
        for labels in ("ab" * 6, "aaabbb" * 2)
    )
    assert np.allclose([first[name] for name in first], [second[name] for name in first])


@pytest.mark.parametrize(("size", "paired", "smallest", "needed"), [(3, 0, 0.1, 4), (5, 5, 0.0625, 6)])
def test_too_few_specimens_are_said_to_be_too_few(random, size, paired, smallest, needed):
    test = compare_rows(*study(random, (size, size), paired, shift=50))
    assert test.p_value == test.design.smallest_p == smallest
    assert not test.differences
    assert "too few" in verdict(test)
    assert f"at least {needed} specimens" in comparison_limits(test)[0]
    assert compare_rows(*study(random, (needed, needed), paired and needed, shift=50)).p_value < 0.05
    assert specimens_needed(3, paired=False) == 3


@pytest.mark.parametrize(("sizes", "paired"), [((1, 1), 0), ((1, 1), 1), ((1, 30), 0)])
def test_one_specimen_gives_no_p(random, sizes, paired):
    test = compare_rows(*study(random, sizes, paired, shift=5))
    assert (test.p_value, test.effect, test.differences) == (None, None, [])
    assert "only one specimen" in comparison_limits(test)[0]


def test_a_condition_with_one_specimen_does_not_stop_the_others(random):
    test = compare_rows(*study(random, (1, 6, 6), shift=3))
    assert test.p_value < 0.01
    assert (test.differences[0].first, test.differences[0].second) == ("b", "c")


def test_pairs_keep_their_power_when_one_is_broken(random):
    features = np.tile(20 * variation(random, 9), (2, 1)) + variation(random, 18) + np.repeat([[0], [3]], 9, axis=0)
    test = compare_rows(features[1:], ([*range(9)] * 2)[1:], ["after"] * 8 + ["before"] * 9)
    assert test.p_value == 2 / 2**8
    assert test.conditions == ["before", "after"]
    assert test.differences[0].change.high < 0
    assert "no counterpart in another condition: 0." in comparison_limits(test)[0]


def test_conditions_that_nothing_links_get_only_pairwise_tests(random):
    test = compare_rows(variation(random, 18), [*range(6), *range(12)], np.repeat(["a", "b", "c"], 6))
    assert test.p_value is None
    assert len(test.pairs) == 3
    assert "two conditions at a time" in comparison_limits(test)[0]


def test_follow_ups_name_the_condition_that_differs(random):
    features = variation(random, 18) + np.repeat([[0], [0], [4]], 6, axis=0)
    test = compare_rows(features, range(18), np.repeat(["a", "b", "c"], 6))
    assert [pair.first + pair.second for pair in test.pairs if pair.p_value < 0.05] == ["ac", "bc"]
    assert corrected_pairs(np.array([0.04, 0.01, 0.02]), 3, None) == pytest.approx([0.04, 0.03, 0.04])


def test_constant_and_undefined_features_drop_out(random):
    features, conditions = variation(random, 12), list("ab" * 6)
    odd = np.c_[features, np.full(12, 0.1), np.r_[np.nan, np.inf, np.ones(10)]]
    test = compare_rows(odd, range(12), conditions)
    assert test.p_value == compare_rows(features, range(12), conditions).p_value
    assert test.undefined.tolist() == [21]
    assert compare_rows(np.ones((12, 3)), range(12), conditions).p_value == 1
    assert compare_rows(np.array([[0.0], [1]] * 6), range(12), conditions).effect == pytest.approx((1, 1, 1))


def test_a_p_value_is_not_rounded_across_the_level():
    assert [p_text(p) for p in (0.0499, 0.31234, 0.0001)] == ["p = 0.0499", "p = 0.31", "p ≤ 0.0001"]


@pytest.mark.parametrize("width", [20, 300])
def test_regression_finds_a_signal_whatever_the_order(random, width):
    values = random.uniform(0, 10, 40)
    features = (random.normal(size=(40, width)) + values[:, None] / 2) * np.logspace(-5, 5, width)
    r_squared = regress_rows(features, range(40), values).r_squared
    assert r_squared > 0.9
    assert regress_rows(features[::-1], range(40), values[::-1]).r_squared == r_squared


def test_regression_cannot_recognize_a_specimen(random):
    """Each specimen's tiles have their own values, close to each other and unrelated to the texture."""
    scores, specimens = [], np.repeat(range(15), 8)
    for _ in range(30):
        features = random.normal(size=(15, 40))[specimens] + random.normal(0, 0.1, (120, 40))
        prediction = regress_rows(features, specimens, random.normal(size=15)[specimens] + random.normal(0, 0.1, 120))
        scores.append(prediction.r_squared)
    assert len(set(zip(prediction.specimens, prediction.folds, strict=True))) == 15
    assert np.mean(scores) < 0
    assert np.mean(np.array(scores) > 0) <= 0.1


def test_bad_tables_are_refused(random):
    with pytest.raises(ValueError, match="at least 6 specimens"):
        regress_rows(variation(random, 20), [*range(5)] * 4, range(20))
    with pytest.raises(ValueError, match="nothing to predict"):
        regress_rows(variation(random, 8), range(8), [1] * 8)
    with pytest.raises(ValueError, match="from 2 to 30 conditions"):
        compare_rows(variation(random, 40), range(40), range(40))
    with pytest.raises(ValueError, match="3 specimens"):
        compare_rows(variation(random, 4), range(3), list("aabb"))
