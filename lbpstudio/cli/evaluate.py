"""`lbpstudio evaluate`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from lbpstudio.cli.inputs import Inputs
from lbpstudio.cli.options import Paths, References, taking
from lbpstudio.cli.running import command, report_background, say
from lbpstudio.experiments.study import run_study, write_study
from lbpstudio.project.splitter import Splitter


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
    """Measure accuracy on labelled images: by cross-validation, or as a test set against --references."""
    with command("Evaluating") as problems:
        if bool(references) + leave_one_out + (folds is not None) > 1:
            raise ValueError("Choose one of --references, --folds and --leave-one-out.")
        inputs = Inputs(paths, references, given, problems)
        splitter = inputs.project.splitter if inputs.project else Splitter()
        if references:
            splitter = splitter._replace(kind="test")
        elif leave_one_out:
            splitter = splitter._replace(kind="leave-one-out")
        elif folds is not None:
            splitter = splitter._replace(kind="folds", folds=folds)
        if seed is not None:
            splitter = splitter._replace(seed=seed)
        study = run_study(inputs.settings, inputs.images, [own for own in inputs.references if own.label], splitter)
        problems += study.evaluation.problems
        report_background(inputs.images)
        if unknown := sum(not label for _, label in inputs.images):
            say(f"Left out for having no class: {unknown:,}.")
        say("\n".join([study.evaluation.summary, *study.evaluation.notes]), sys.stdout)
        if output is not None:
            write_study(output, study)
