"""`lbpstudio segment`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from lbpstudio.cli.options import ModelFile, Paths, References, taking, words_of
from lbpstudio.cli.running import command
from lbpstudio.experiments import segment as workflow
from lbpstudio.images.label_images import parse_names
from lbpstudio.images.regions import Rectangle
from lbpstudio.models.settings import Settings

LabelNames = Annotated[
    str | None,
    typer.Option(help="Name the label images' values or colors: '1=matrix,2=network,#ff0000=pore'. 0= is unlabelled."),
]


@taking("Descriptor", "Classifier", "Images")
def segment(
    paths: Paths,
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder for the label images, overlays and tables.")],
    references: References = None,
    window: Annotated[
        int | None,
        typer.Option(
            help="The side of the largest area that is judged, in pixels.", show_default="the project's or model's"
        ),
    ] = None,
    model: ModelFile = None,
    classes: LabelNames = None,
    clusters: Annotated[
        int | None, typer.Option(help="Divide each image into this many textures, without references.")
    ] = None,
    smallest: Annotated[
        int | None, typer.Option(help="Pieces with fewer pixels join their surroundings.", show_default="the project's")
    ] = None,
    region: Annotated[
        str | None, typer.Option(help="Measure only within x,y,width,height. --masks gives each image its own region.")
    ] = None,
    colors: Annotated[str | None, typer.Option(help="For the overlays, such as 'pore=red,matrix=#3388cc'.")] = None,
    geojson: Annotated[bool, typer.Option("--geojson", help="Also write each map for QuPath.")] = False,
    **given: Any,
) -> None:
    """Map the textures in each image. In a label image, 0 is left out and the classes count from 1."""
    with command("Mapping", paths, references, given) as job:
        if clusters is not None and (references or model):
            raise ValueError("--clusters needs no examples, so give neither --references nor --model beside it.")
        classifier = job.classifier(model, references, given) if clusters is None else job.settings
        usual = job.project.window if isinstance(classifier, Settings) else None
        named = tuple(parse_names(classes).items())
        job.run(
            lambda dataset: workflow.segment(
                replace(dataset, label_names=named or dataset.label_names or job.project.label_names),
                classifier,
                usual if window is None else window,
                output,
                smallest=job.project.smallest if smallest is None else smallest,
                regions=None if region is None else _rectangle(region),
                colors=job.project.colors if colors is None else _colors(colors),
                clusters=clusters,
                geojson=geojson,
            ),
            None,
            (),
        )


def _rectangle(text: str) -> Rectangle:
    numbers = words_of(text)
    if len(numbers) != 4 or not all(isinstance(number, int) and number < 2**31 for number in numbers):
        raise ValueError(f"--region must be x,y,width,height in whole pixels, not {text!r}.")
    return Rectangle(*numbers)


def _colors(text: str) -> dict[str, str]:
    pairs = [part.rpartition("=") for part in text.split(",")]
    if not all(name for name, *_ in pairs):
        raise ValueError(f"--colors must be like 'pore=red,matrix=#3388cc', not {text!r}.")
    return {name.strip(): color.strip() for name, _, color in pairs}
