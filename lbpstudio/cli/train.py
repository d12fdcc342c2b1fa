"""`lbpstudio train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lbpstudio.cli.options import Paths, taking
from lbpstudio.cli.running import command
from lbpstudio.experiments import train as workflow


@taking("Descriptor", "Classifier", "Images")
def train(
    paths: Paths,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file, such as steel.lbpmodel.")],
    **given: Any,
) -> None:
    """Learn from labelled images, test how well that works, and write a model file that needs no images."""
    with command("Training", paths, None, given | {"needs_classes": True}) as job:
        project = job.project
        job.run(
            lambda dataset: workflow.train(dataset, job.settings, project.splitter, project.window),
            output,
            workflow.Training.suffixes,
        )
