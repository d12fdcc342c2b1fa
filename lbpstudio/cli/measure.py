"""`lbpstudio measure` and `lbpstudio feature-map`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lbpstudio.cli.options import GROUPS, Given, Paths, References, taking
from lbpstudio.cli.running import Job, command
from lbpstudio.experiments import feature_maps as maps
from lbpstudio.experiments import measure as workflow
from lbpstudio.features.extractor import Extractor
from lbpstudio.models.settings import COLOR

Objects = Annotated[str, typer.Option(help=" ".join(f"**{name}**: {text}." for name, text in workflow.OBJECTS.items()))]


def chosen_extractor(job: Job, given: Given) -> Extractor:
    """What the options describe, or else the textbook patterns and the co-occurrence features."""
    is_chosen = any(given.get(name) is not None for name in GROUPS["Descriptor"].keys() - {"color", "grey"})
    extractor = job.settings.descriptor if is_chosen else workflow.USUAL
    return extractor + COLOR if given.get("color") else extractor


@taking("Descriptor", "Images")
def measure(
    paths: Paths,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .csv or .npz file.")],
    objects: Objects = "labels",
    references: References = None,
    **given: Any,
) -> None:
    """Write a row for each image, region or labelled object: by default, lbp and the co-occurrence features."""
    with command("Measuring", paths, references, given, "classic") as job:
        extractor = chosen_extractor(job, given)
        job.run(lambda dataset: workflow.measure(dataset, extractor, objects), output, workflow.Measurements.suffixes)


@taking("Descriptor", "Images")
def feature_map(
    paths: Paths,
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder for the maps and maps.csv.")],
    feature: Annotated[str, typer.Option(help="Such as entropy, pattern=4 or contrast. A wrong name lists them.")],
    window: Annotated[int, typer.Option(help="Its side in pixels, an odd number.")] = maps.WINDOW,
    step: Annotated[int, typer.Option(help="Compute only every nth row and column.")] = 1,
    references: References = None,
    **given: Any,
) -> None:
    """Map one feature in a window around each pixel, as a floating-point TIFF for each image."""
    with command("Mapping", paths, references, given, "classic") as job:
        job.dataset = maps.feature_maps(
            job.dataset, chosen_extractor(job, given), feature, window, step, output
        ).dataset
