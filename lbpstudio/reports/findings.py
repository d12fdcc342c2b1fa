"""What a comparison or a regression found, in sentences and tables."""

from collections.abc import Sequence

from lbpstudio.models.screening import a_few
from lbpstudio.models.statistics.design import LEVEL, PERMUTATIONS, specimens_needed
from lbpstudio.models.statistics.groups import GroupTest
from lbpstudio.models.statistics.patterns import Pattern
from lbpstudio.models.statistics.regression import Prediction
from lbpstudio.project.words import counted, some
from lbpstudio.reports.exports import Table

_FEW_TO_REGRESS = 20


def p_text(p: float) -> str:
    """Never rounded across the level."""
    digits = next((n for n in range(2, 6) if (float(f"{p:.{n}g}") < LEVEL) == (p < LEVEL)), 6)
    return f"p = {p:.{digits}g}" if p > 1 / (PERMUTATIONS + 1) else f"p ≤ {p:.1g}"


def verdict(test: GroupTest) -> str:
    """The answer, in one sentence."""
    if test.design is None or test.p_value is None:
        return "No p-value can be given for the texture as a whole."
    if test.design.smallest_p >= LEVEL:
        return f"There are too few specimens to tell whether the texture differs ({p_text(test.p_value)})."
    if test.p_value < LEVEL:
        return f"The texture differs between the conditions ({p_text(test.p_value)})."
    return f"No difference in the texture as a whole was shown ({p_text(test.p_value)})."


def comparison_sentences(test: GroupTest, patterns: Sequence[Pattern]) -> list[str]:
    """What follows the verdict."""
    sizes = some([f"{size:,} in “{name}”" for name, size in zip(test.conditions, test.sizes, strict=True)], 12)
    images = counted(sum(len(dot.rows) for dot in test.dots), "image or region", "images or regions")
    sentences = [f"Specimens: {sizes}, from {images}."]
    if test.paired:
        sentences.append(f"Paired, as they occur under several conditions: {test.paired:,} of {test.specimens:,}.")
    if test.design and test.effect and test.p_value is not None:
        where = "within specimens" if test.design.paired.all() else "between specimens"
        where = "between and within specimens" if test.design.paired.any() != test.design.paired.all() else where
        value, low, high = test.effect
        sentences.append(
            f"The condition accounts for {value:.0%} of the variation {where} (95% interval {low:.0%} to {high:.0%})."
        )
        if test.design.smallest_p < LEVEL:
            if test.p_value >= LEVEL:
                sentences.append("That does not show that the conditions are alike.")
            sentences.append(_patterns(test, patterns))
    if test.pairs:
        differing = [f"{p.first} and {p.second} ({p_text(p.p_value)})" for p in test.pairs if p.p_value < LEVEL]
        sentences.append(
            f"After correction, {len(differing)} of {counted(len(test.pairs), 'pair')} of conditions "
            + (f"differ: {some(differing, 3)}." if differing else "differ.")
        )
    return sentences


def _patterns(test: GroupTest, patterns: Sequence[Pattern]) -> str:
    tested = len(test.feature_p_values) - len(test.undefined)
    if not patterns:
        return f"None of the {tested:,} single features differs after correction."
    first = patterns[0]
    before, after = (first.means[test.conditions.index(name)] for name in (first.first, first.second))
    style = ".2%" if first.bin else ".4g"
    return (
        f"After correction, {len(patterns):,} of {tested:,} single features {'differ' if patterns[1:] else 'differs'}. "
        f"The clearest is {first.title}: {before:{style}} in “{first.first}” and {after:{style}} in “{first.second}”."
    )


def comparison_limits(test: GroupTest, ways: str = "") -> list[str]:
    """What cannot be concluded, and why. `ways` says how the imaging differed, if it did."""
    limits, count = [], len(test.conditions)
    single = [name for name, size in zip(test.conditions, test.sizes, strict=True) if size < 2]
    needed = specimens_needed(max(count - len(single), 2), test.paired == test.specimens)
    remedy = (
        f"It takes at least {needed} specimens in each condition to reach p < {LEVEL}, and more for a slight change."
    )
    if single:
        limits.append(
            f"Not tested, for having only one specimen: {a_few(single)}. However many images it gives, one specimen "
            "cannot tell the condition from its own peculiarities." + ("" if test.design else f" {remedy}")
        )
    if ways:
        limits.append(
            f"{ways} Converting them does not remove every "
            "trace of that, so a specimen is compared only with those that were imaged as it was."
        )
    if test.design is None and count - len(single) > 1:
        limits.append(
            "That leaves too few to compare: a difference between the conditions could be one between the ways of "
            "imaging. Image and save every condition in the same way."
            if ways
            else "Too few specimens link the conditions: paired specimens are compared with themselves, and the others "
            "with each other. Compare two conditions at a time, or as unpaired if equal names are different specimens."
        )
    if test.design is not None:
        if idle := [dot.specimen for dot in test.dots if not dot.tested and dot.condition not in single]:
            limits.append(f"Not in the overall test, for having no counterpart in another condition: {a_few(idle)}.")
        if test.design.smallest_p >= LEVEL:
            limits.append(f"The smallest p that this design can give is {test.design.smallest_p:.2g}. {remedy}")
    if test.pairs and (floor := min(pair.smallest_p for pair in test.pairs)) >= LEVEL:
        limits.append(f"There are too few specimens for any pair to differ: the smallest corrected p is {floor:.2g}.")
    if len(test.undefined):
        limits.append(f"Not used, as some specimen has no value for them: {counted(len(test.undefined), 'feature')}.")
    return limits


def regression_sentences(prediction: Prediction, name: str) -> list[str]:
    count, r_squared = len(set(prediction.specimens)), prediction.r_squared
    outcome = f'predicts "{name}" with' if r_squared > 0 else f'predicts "{name}" no better than its mean does:'
    sentences = [
        f"Texture {outcome} R² = {r_squared:.2f}, cross-validated over {count:,} specimens.",
        f"The root-mean-square error is {prediction.error:.3g}, and the values' own deviation is "
        f"{prediction.deviation:.3g}.",
    ]
    if count < _FEW_TO_REGRESS:
        sentences.append(f"With fewer than {_FEW_TO_REGRESS} specimens R² is very uncertain, and may be high by luck.")
    return sentences


def specimen_table(test: GroupTest) -> Table:
    rows = [[dot.specimen, dot.condition, len(dot.rows), *dot.position, dot.tested] for dot in test.dots]
    rows.sort(key=lambda row: (test.conditions.index(str(row[1])), str(row[0])))
    return Table("Specimens", ("specimen", "condition", "images", "component_1", "component_2", "tested"), rows)


def overall_table(test: GroupTest) -> Table:
    header = ("p", "smallest_possible_p", "effect", "effect_low", "effect_high", "specimens", "paired", "permutations")
    rows = []
    if (design := test.design) and test.effect:
        shuffles = design.arrangements if design.exact else PERMUTATIONS
        rows.append([test.p_value, design.smallest_p, *test.effect, test.specimens, test.paired, shuffles])
    return Table("Texture as a whole", header, rows)


def pair_table(test: GroupTest) -> Table:
    header = ("first", "second", "p_corrected", "p_uncorrected", "effect", "effect_low", "effect_high")
    rows = [[pair.first, pair.second, pair.p_value, pair.uncorrected, *pair.effect] for pair in test.pairs]
    return Table("Pairs of conditions", header, rows)


def pattern_table(test: GroupTest, patterns: Sequence[Pattern]) -> Table:
    means = (f"mean {name}" for name in test.conditions)
    header = ("feature", "p_corrected", "from", "to", "change", "change_low", "change_high", *means)
    rows = [[one.title, one.p_value, one.first, one.second, *one.change, *one.means] for one in patterns]
    return Table("Patterns that differ", header, rows)


def feature_tables(test: GroupTest, names: Sequence[str]) -> list[Table]:
    """Every feature's test, and every specimen's features."""
    p_values = list(zip(names, test.feature_p_values.tolist(), strict=True))
    rows = [[dot.specimen, dot.condition, values] for dot, values in zip(test.dots, test.means.values, strict=True)]
    return [
        Table("All features", ("feature", "p_corrected"), p_values),
        Table("Specimen features", ("specimen", "condition", *names), rows),
    ]


def prediction_table(prediction: Prediction) -> Table:
    figures = (column.tolist() for column in (prediction.observed, prediction.predicted, prediction.folds))
    rows = zip(prediction.specimens, map(len, prediction.rows), *figures, strict=True)
    return Table("Predictions", ("specimen", "images", "observed", "predicted", "fold"), list(rows))
