"""Looking for better settings than the present ones, without fooling oneself."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from lbpstudio.experiments.evaluate import split_dataset
from lbpstudio.experiments.result import Result
from lbpstudio.features.color import has_color
from lbpstudio.images.channels import COLOR_CHANNELS, STAINS
from lbpstudio.images.sample import Sample
from lbpstudio.models.settings import PRESETS, Settings
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.splitter import Splitter
from lbpstudio.reports.exports import Table
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.cache import caching
from lbpstudio.runtime.tasks import in_steps

__all__ = ["improve"]

_LEVEL = 0.05  # the chance of offering a change that is no better
_PERMUTATIONS = 9999


class Candidate(NamedTuple):
    name: str
    settings: Settings
    preparation: dict[str, Any]  # changes to every sample, such as its channel
    options: str  # that choose it on the command line


@dataclass(frozen=True, eq=False)
class Improvement(Result):
    better: Candidate | None


def improve(dataset: Dataset, settings: Settings, folds: int = 5, seed: int = 0) -> Improvement:
    """Try other recipes, channels and rules against the present settings, in nested folds.

    For each fold, the best candidate is chosen without that fold and then tested on it. A change is offered only if
    that way of choosing beats the present settings by more than chance would, in a sign-flip test over the groups.

    Parameters
    ----------
    dataset : Dataset
        The labelled images. If it has references, only those are used, so that a test set stays unseen.
    settings : Settings
        The present settings.
    folds : int, default 5
        The number of folds, at least 3.
    seed : int, default 0
        Chooses the folds.

    Returns
    -------
    Result
        Its table has each candidate's accuracy. `better` has the `name`, `settings` and `preparation` of the change
        that is offered, or is None.

    Examples
    --------
    >>> from lbpstudio.experiments.improve import improve
    >>> tiles = read_image("photographs/brick.png").reshape(8, 64, 512)[:, :, :64]
    >>> arbitrary = Dataset.of(list(tiles), "a b b a a b b a".split())
    >>> improve(arbitrary, TextureClassifier.preset("fast").settings, folds=3).better is None
    True
    """
    from lbpstudio.models.nested import nested_choice, right_in_layers

    with caching():
        labelled = replace(dataset, images=dataset.references or dataset.images)
        split, _, labelled = split_dataset(labelled, settings.extractor, Splitter(folds=folds, seed=seed))
        tried, outcomes = [], []
        for candidate in in_steps(_candidates(settings, split.samples)):
            samples = [replace(sample, **candidate.preparation) for sample in split.samples]
            try:
                outcomes.append(right_in_layers(candidate.settings, replace(split, samples=samples)))
                tried.append(candidate)
            except ValueError:  # such as images too small for a recipe
                if not tried:
                    raise
    right, chosen = np.array(outcomes)[:, 0], nested_choice(np.array(outcomes), split.folds)
    accuracies, best = right.mean(axis=1), int(right.sum(axis=1).argmax())
    is_better = best > 0 and _chance_of(np.bincount(split.related, chosen.astype(int) - right[0]), seed) <= _LEVEL
    if is_better:
        summary = f"{tried[best].name} is better: expect {chosen.mean():.1%}, against {accuracies[0]:.1%} now."
    else:
        summary = f"None of {len(tried) - 1} alternatives is reliably better than the present {accuracies[0]:.1%}."
    table = Table(
        "Candidates", ("candidate", "accuracy"), [[c.name, a] for c, a in zip(tried, accuracies.tolist(), strict=True)]
    )
    return Improvement(
        dataset.adding(labelled.notes, labelled.problems),
        settings,
        table,
        f"{summary} {split.description}.",
        {"scheme": split.description, "nested_estimate": float(chosen.mean())},
        tried[best] if is_better else None,
    )


def _candidates(settings: Settings, samples: list[Sample]) -> list[Candidate]:
    """The present settings come first, and so win a tie."""
    default, fast = (
        replace(PRESETS[name].settings, false_alarm_rate=settings.false_alarm_rate) for name in ("default", "fast")
    )
    plain, logistic = replace(default, scale="fixed", distance="hellinger"), replace(fast, rule="logistic")
    trained, quick = "--preset default --scale fixed --distance hellinger --rule", "--preset fast --rule logistic"
    candidates = [
        Candidate("The present settings", settings, {}, ""),
        Candidate("The default recipe", default, {}, "--preset default"),
        Candidate(
            "Logistic regression on the default features", replace(plain, rule="logistic"), {}, f"{trained} logistic"
        ),
        Candidate("An SVM on the default features", replace(plain, rule="svm"), {}, f"{trained} svm"),
        Candidate("The fast recipe", fast, {}, "--preset fast"),
        Candidate("Logistic regression on the fast features", logistic, {}, quick),
    ]
    first = replace(
        samples[0], color=True, channel=None if isinstance(samples[0].channels[0], str) else samples[0].channel
    )
    if first.compute(has_color, has_color, 0):
        if samples[0].channel is not None:
            candidates.append(Candidate("The default recipe in color", default, {"channel": None}, "--preset default"))
        grey = replace(default, color=None)
        candidates.append(
            Candidate("The default recipe without color", grey, {"channel": None}, "--preset default --grey")
        )
        for name, channels in (("red, green and blue", COLOR_CHANNELS), ("hematoxylin and eosin", STAINS)):
            options = f"{quick} --channel {','.join(channels)}"
            candidates.append(Candidate(f"Logistic regression on {name}", logistic, {"channel": channels}, options))
    return [candidates[0], *(one for one in candidates[1:] if one.preparation or one.settings != settings)]


def _chance_of(gains: Array, seed: int) -> float:
    """Of a total gain this large, if each group's gain were as likely to be a loss."""
    gains = gains[gains != 0]
    signs = np.random.default_rng(seed).integers(0, 2, (_PERMUTATIONS, len(gains)), np.int8) * 2 - 1
    return float((np.count_nonzero(signs @ gains >= gains.sum()) + 1) / (_PERMUTATIONS + 1))
