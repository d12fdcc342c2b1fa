"""Training a model to hand on, with a test of how well it does."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from lbpstudio.experiments.evaluate import evaluate, usual_test
from lbpstudio.experiments.fitting import fit_model
from lbpstudio.experiments.map_score import map_score, teaches_a_map
from lbpstudio.experiments.result import Result
from lbpstudio.models.screening import preparation_notes
from lbpstudio.models.settings import MODEL_SUFFIX, Settings
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.splitter import FIVE_FOLDS, Splitter
from lbpstudio.reports.exports import Table
from lbpstudio.runtime.cache import caching

if TYPE_CHECKING:
    from lbpstudio.models.model import Model

__all__ = ["train"]


@dataclass(frozen=True, eq=False)
class Training(Result):
    model: "Model"

    suffixes = (MODEL_SUFFIX,)

    def _write(self, path: Path) -> None:
        from lbpstudio.models.model_file import save_model

        save_model(self.model, path)


def train(dataset: Dataset, settings: Settings, splitter: Splitter = FIVE_FOLDS, window: int | None = None) -> Training:
    """Fit a model to the references or, if there are none, to all images that have a class, and test it.

    Where there are labelled images beside the references, they are the test set. Otherwise the score comes from folds.
    With painted or labelled areas as references, it is the map that is tested, on the images of each fold in turn.

    Parameters
    ----------
    dataset : Dataset
        The labelled images.
    settings : Settings
        The classifier's settings.
    splitter : Splitter, optional
        It gives the folds.
    window : int, optional
        The largest area over which the model's texture maps pool, in pixels.

    Returns
    -------
    Result
        Its table counts the references of each class, and it saves as a model file.

    Examples
    --------
    >>> from lbpstudio.experiments.train import train
    >>> train(read_dataset("tissue"), TextureClassifier.preset("fast").settings).save("tissue.lbpmodel")
    >>> TextureClassifier.load("tissue.lbpmodel").test_score_["images"]
    24
    """
    references = dataset.references or tuple(image for image in dataset.images if image.label)
    if not references:
        raise ValueError("No image has a class. Use class folders, names that begin with the class, or a class list.")
    with caching():
        model, learned_from, inspections = fit_model(replace(dataset, references=references), settings)
        test, notes = None, dataset.adding(preparation_notes(inspections))
        try:
            if teaches_a_map(references):
                verdict = map_score(replace(dataset, references=learned_from.references), settings, window)
            else:
                tested, splitter = usual_test(dataset, splitter)
                study = evaluate(tested, settings, splitter, overview=False)
                test, verdict, notes = study.evaluation.record, study.summary, study.dataset
        except ValueError as error:
            verdict = f"It could not be tested. {error}"
    classes = list(map(str, model.classes))
    counts = [[name, sum(label == name for _, label in learned_from.references)] for name in classes]
    kind = "in color" if model.matcher.uses_color else "in grey"
    summary = f"Trained {kind} on {len(learned_from.references):,} references of {len(classes):,} classes. {verdict}"
    pixel_model = model.pixel_model and replace(model.pixel_model, window=window)
    return Training(
        learned_from.adding(notes.notes, notes.problems),
        model.settings,
        Table("References", ("class", "references"), counts),
        summary,
        {},
        replace(
            model,
            test=test,
            pixel_model=pixel_model,
            label_names=dataset.label_names,
            for_maps=teaches_a_map(references),
        ),
    )
