"""`lbpstudio classify`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lbpstudio.cli.options import ModelFile, Paths, References, taking
from lbpstudio.cli.running import command
from lbpstudio.experiments import classify as workflow


@taking("Descriptor", "Classifier", "Images")
def classify(
    paths: Paths,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .csv file: file, predicted, distance, and more.")],
    references: References = None,
    model: ModelFile = None,
    **given: Any,
) -> None:
    """Give each image a class, from --references or a --model."""
    with command("Classifying", paths, references, given) as job:
        classifier = job.classifier(model, references, given)
        job.run(lambda dataset: workflow.classify(dataset, classifier), output, workflow.Classification.suffixes)
