"""`lbpstudio improve`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from lbpstudio.cli.options import Paths, taking
from lbpstudio.cli.running import command, say
from lbpstudio.experiments import improve as workflow


@taking("Descriptor", "Classifier", "Images")
def improve(
    paths: Paths,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A .csv file for the candidates.")] = None,
    **given: Any,
) -> None:
    """Try other recipes, channels and rules in nested folds, and name one only if it is reliably better."""
    with command("Trying", paths, None, given | {"needs_classes": True}) as job:
        splitter = job.project.splitter
        result = job.run(
            lambda dataset: workflow.improve(dataset, job.settings, splitter.folds, splitter.seed),
            output,
            workflow.Improvement.suffixes,
        )
        for name, accuracy in result.table.rows:
            say(f"{accuracy:7.1%}  {name}", sys.stdout)
        if result.better is not None:
            say(f"To use it, give these options: {result.better.options}", sys.stdout)
