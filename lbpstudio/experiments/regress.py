"""Predicting a numeric column from texture, and the report on it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lbpstudio.experiments.result import Result
from lbpstudio.experiments.specimens import GRAIN, Described, describe_specimens
from lbpstudio.features.extractor import Extractor
from lbpstudio.models.settings import Settings
from lbpstudio.models.statistics.regression import Prediction, regress_rows
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.variables import Variable, read_variable
from lbpstudio.reports.findings import prediction_table, regression_sentences
from lbpstudio.reports.methods import regression_methods
from lbpstudio.reports.report import Block, Report, write_folder
from lbpstudio.reports.specimen_charts import Agreement
from lbpstudio.runtime.cache import caching

__all__ = ["regress"]


@dataclass(frozen=True, eq=False)
class Regression(Result):
    described: Described
    prediction: Prediction
    name: str  # of what is predicted
    sentences: list[str]  # the answer first
    caveats: list[str]
    methods: str

    suffixes = ()

    @property
    def r_squared(self) -> float:
        return self.prediction.r_squared

    @property
    def chart(self) -> Agreement:
        return Agreement("Predicted against observed", self.name, self.prediction)

    @property
    def report(self) -> Report:
        blocks: list[Block] = [" ".join(self.sentences), *self.caveats, *self.dataset.notes, *self.dataset.problems]
        return Report("Regression", [*blocks, self.chart, self.table, f"Methods. {self.methods}"], self.metadata)

    def _write(self, path: Path) -> None:
        write_folder(path, self.report, self.dataset.files)


def regress(
    dataset: Dataset,
    by: str | None = None,
    descriptor: Extractor | None = None,
    *,
    paired: bool = True,
    objects: str = "labels",
    seed: int = 0,
) -> Regression:
    """Measure how well texture predicts a number, such as a grade or a dose, in specimens that the model has not seen.

    Parameters
    ----------
    dataset : Dataset
        The images. Their groups are the specimens.
    by : str, optional
        The heading of a class list's column of numbers. By default the classes are the numbers.
    descriptor : Extractor, optional
        What gives the features. The default is that of `compare_groups`.
    paired : bool, default True
        If False, one name with two values stands for two specimens.
    objects : {"labels", "connected", "mask", "image"}, default "labels"
        As in `compare_groups`.
    seed : int, default 0
        Chooses the folds.

    Returns
    -------
    Result
        It has `r_squared`, and its table has each specimen's prediction. It saves as a folder that holds the report.

    References
    ----------
    A. Hoerl and R. Kennard, "Ridge regression: biased estimation for nonorthogonal problems", Technometrics 12, 1970.

    Examples
    --------
    >>> from scipy.ndimage import gaussian_filter
    >>> from lbpstudio.experiments.regress import regress
    >>> blurs, random = np.linspace(1, 2, 20), np.random.default_rng(0)
    >>> images = [gaussian_filter(random.random((96, 96)), blur) for blur in blurs]
    >>> regress(Dataset.of(images, blurs)).r_squared > 0.9
    True
    """
    variable = read_variable(dataset, by)
    if variable.doubt:
        raise ValueError(
            f'Cannot regress on "{variable.name}", because {variable.doubt}. Write plain numbers, and leave a cell '
            "empty where there is none; or compare the values as categories."
        )
    with caching():
        described = describe_specimens(dataset, variable, descriptor or GRAIN, paired, objects)
    return regress_described(described, variable, seed)


def regress_described(described: Described, variable: Variable, seed: int) -> Regression:
    values = [variable.numbers[level] for level in described.levels]
    prediction = regress_rows(described.pooled, described.specimens, values, seed)
    sentences, caveats = regression_sentences(prediction, variable.name), [described.unit] if described.unit else []
    sentences += described.object_sentences
    if len(kinds := sorted(set(described.imaging))) > 1:
        # The model could read the camera or the magnification, so the score of that alone is the one to beat.
        marks = [[kind == one for one in kinds] for kind in described.imaging]
        baseline = regress_rows(np.array(marks), described.specimens, values, seed).r_squared
        caveats.append(
            f"{described.ways} Converting them does not remove every "
            f"trace of that. The way of imaging alone predicts with R² = {baseline:.2f}; only what exceeds that can be "
            "put down to the specimens."
        )
    return Regression(
        described.dataset,
        Settings(described.extractor),
        prediction_table(prediction),
        " ".join([*sentences, *caveats]),
        {"by": variable.name, "seed": seed, "r_squared": prediction.r_squared, "pixel_size": described.spec.pixel_size},
        described,
        prediction,
        variable.name,
        sentences,
        caveats,
        regression_methods(prediction, described.extractor, described.preparation, variable.name, seed, described.part),
    )
