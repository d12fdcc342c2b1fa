"""`lbpstudio evaluate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lbpstudio.cli.options import Paths, References, taking
from lbpstudio.cli.running import command
from lbpstudio.experiments import evaluate as workflow


@taking("Descriptor", "Classifier", "Images")
def evaluate(
    paths: Paths,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A folder for the report, tables and figures.")
    ] = None,
    references: References = None,
    folds: Annotated[int | None, typer.Option(help="Stratified folds.", show_default="5")] = None,
    leave_one_out: Annotated[
        bool, typer.Option("--leave-one-out", help="Leave out one image, or one group, at a time.")
    ] = False,
    seed: Annotated[int | None, typer.Option(help="Chooses the folds.", show_default="0")] = None,
    **given: Any,
) -> None:
    """Measure accuracy on labelled images: by cross-validation, or as a test set against --references.

    A set that comes split, such as folders named train and test, is tested against its training part.
    """
    with command("Evaluating", paths, references, given | {"needs_classes": True}) as job:
        if bool(references) + leave_one_out + (folds is not None) > 1:
            raise ValueError("Choose one of --references, --folds and --leave-one-out.")
        splitter = job.project.splitter if seed is None else job.project.splitter._replace(seed=seed)
        if leave_one_out:
            splitter = splitter._replace(kind="leave-one-out")
        elif folds is not None:
            splitter = splitter._replace(kind="folds", folds=folds)
        elif references or job.dataset.split:
            splitter = splitter._replace(kind="test")
        job.run(lambda dataset: workflow.evaluate(dataset, job.settings, splitter), output, ())
