"""`lbpstudio segment`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lbpstudio.cli.options import ModelFile, Paths, References, taking
from lbpstudio.cli.running import command
from lbpstudio.experiments import segment as workflow
from lbpstudio.models.settings import Settings


@taking("Descriptor", "Classifier", "Images")
def segment(
    paths: Paths,
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder for the label images and areas.csv.")],
    references: References = None,
    window: Annotated[
        int | None, typer.Option(help="Its side in pixels.", show_default="the project's or model's, or 48")
    ] = None,
    model: ModelFile = None,
    **given: Any,
) -> None:
    """Map the textures in each image. In a label image, 0 is left out and the classes count from 1."""
    with command("Mapping", paths, references, given) as job:
        classifier = job.classifier(model, references, given)
        usual = job.project.window if isinstance(classifier, Settings) else classifier.window
        job.dataset = workflow.segment(job.dataset, classifier, usual if window is None else window, output).dataset
