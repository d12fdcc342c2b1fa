"""`lbpstudio compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from lbpstudio.cli.measure import Objects
from lbpstudio.cli.options import GROUPS, Paths, taking
from lbpstudio.cli.running import command
from lbpstudio.experiments.compare import analyze
from lbpstudio.experiments.specimens import GRAIN
from lbpstudio.models.settings import COLOR


@taking("Descriptor", "Images")
def compare(
    paths: Paths,
    by: Annotated[
        str | None,
        typer.Option(help="The class list's column of conditions or numbers.", show_default="the classes"),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A folder for the report, tables and figures.")
    ] = None,
    specimen: Annotated[
        str | None, typer.Option(help="The column that names each image's animal, patient or culture, or none.")
    ] = None,
    kind: Annotated[
        str, typer.Option("--as", help="Take the values as categories or numbers. auto regresses on over six numbers.")
    ] = "auto",
    only: Annotated[list[str] | None, typer.Option(help="A condition to compare. May be repeated.")] = None,
    unpaired: Annotated[
        bool, typer.Option("--unpaired", help="Equal names under different conditions are different specimens.")
    ] = False,
    imaged_alike: Annotated[
        bool, typer.Option("--imaged-alike", help="Compare across pixel sizes, bit depths and JPEG or not.")
    ] = False,
    objects: Objects = "labels",
    seed: Annotated[int, typer.Option(help="Chooses the permutations and folds.")] = 0,
    **given: Any,
) -> None:
    """Test whether texture differs between conditions, or predicts a number, with the specimen as the unit.

    Without descriptor options, it uses lbp with riu2 at radii 1, 2, 4 and 7.
    """
    by = by or given["class_column"]
    columns = {"class_column": by, "group_column": specimen or given["group_column"], "needs_classes": True}
    with command("Comparing", paths, None, given | columns, "fast") as job:
        is_chosen = any(given[name] is not None for name in GROUPS["Descriptor"].keys() - {"color", "grey"})
        descriptor = job.settings.descriptor if is_chosen else GRAIN
        job.run(
            lambda dataset: analyze(
                dataset,
                by,
                descriptor + COLOR if given["color"] else descriptor,
                kind=kind,
                only=only or (),
                paired=not unpaired,
                imaged_alike=imaged_alike,
                objects=objects,
                seed=seed,
            ),
            output,
            (),
        )
