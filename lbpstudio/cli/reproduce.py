"""`lbpstudio reproduce`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from lbpstudio.cli.running import command, say
from lbpstudio.experiments.papers import reproduce as papers
from lbpstudio.reports.report import shown


def reproduce(
    experiment: Annotated[str, typer.Argument(help=", ".join(papers.EXPERIMENTS), show_default=False)],
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder for the report, tables and figures.")],
    data: Annotated[
        list[Path] | None,
        typer.Argument(help="Your copy of the paper's data, or any images.", show_default="the bundled photographs"),
    ] = None,
) -> None:
    """Repeat an experiment of Nava et al., or of Hegenbart and Uhl. On other images than theirs it is simulated."""
    with command("Experimenting", data or [papers.DEFAULT_IMAGES], None, {"keep_background": True}) as job:
        table = job.run(lambda dataset: papers.reproduce(dataset, experiment), output, ()).table
        rows = [list(map(shown, row)) for row in (table.header, *table.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows]
        say("\n".join([table.title, *lines, f"More in {output / 'report.html'}"]), sys.stdout)
