"""`lbpstudio train`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from lbpstudio.cli.options import Paths, taking
from lbpstudio.cli.running import command
from lbpstudio.cli.segment import LabelNames
from lbpstudio.experiments import train as workflow
from lbpstudio.images.label_images import parse_names
from lbpstudio.project.label_regions import is_labelled_by_pixel, with_label_regions


@taking("Descriptor", "Classifier", "Images")
def train(
    paths: Paths,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file, such as steel.lbpmodel.")],
    classes: LabelNames = None,
    label_images: Annotated[
        bool | None,
        typer.Option(
            help="Learn the classes from the label images beside the images.",
            show_default="yes, but not from binary masks in class folders",
        ),
    ] = None,
    **given: Any,
) -> None:
    """Learn from labelled images, test how well that works, and write a model file that needs no images."""
    with command("Training", paths, None, given | {"needs_classes": not (label_images or classes)}) as job:
        project = job.project
        if label_images or (label_images is None and (classes or is_labelled_by_pixel(job.dataset))):
            job.dataset = with_label_regions(replace(job.dataset, label_names=tuple(parse_names(classes).items())))
        job.run(
            lambda dataset: workflow.train(dataset, job.settings, project.splitter, project.window),
            output,
            workflow.Training.suffixes,
        )
