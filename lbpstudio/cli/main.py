"""The `lbpstudio` command."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def window(paths: Annotated[list[Path] | None, typer.Argument(help="Images or folders to open.")] = None) -> None:
    """Open the LBP Studio window."""
    from lbpstudio.gui.app import run

    raise typer.Exit(run(paths or []))


def main() -> None:
    app(prog_name="lbpstudio")
