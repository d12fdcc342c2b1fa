"""`lbpstudio classify`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lbpstudio.cli.options import Paths, References, taking
from lbpstudio.cli.running import command
from lbpstudio.experiments import classify as workflow


@taking("Descriptor", "Classifier", "Images")
def classify(
    paths: Paths,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .csv file: file, predicted, distance, and more.")],
    references: References = None,
    **given: Any,
) -> None:
    """Give each image the class of its nearest references."""
    with command("Classifying", paths, references, given) as job:
        job.require_references()
        job.run(lambda dataset: workflow.classify(dataset, job.settings), output, workflow.Classification.suffixes)
