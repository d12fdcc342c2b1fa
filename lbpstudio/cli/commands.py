"""The commands, and the options that stand alone."""

from pathlib import Path
from typing import Annotated

import typer

from lbpstudio import __version__
from lbpstudio.cli import classify, compare, evaluate, features, improve, measure, reproduce, scale, segment, train

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback(invoke_without_command=True)
def _options(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    self_test: Annotated[bool, typer.Option("--self-test", help="Check that this installation works.")] = False,
) -> None:
    """Texture analysis with Local Binary Patterns.

    With no command, `lbpstudio [IMAGE | FOLDER | PROJECT]...` opens the window. A command exits with 0 if all went
    well, 1 if some files could not be used and the rest were done, and 2 if nothing was done.
    """
    if version:
        print(f"LBP Studio {__version__}")
        raise typer.Exit
    if self_test:
        from lbpstudio.cli.self_test import run

        raise typer.Exit(run())


def window(
    paths: Annotated[list[Path] | None, typer.Argument(help="Images, folders, class lists or a project.")] = None,
) -> None:
    """Open the window."""
    from lbpstudio.gui.app import run

    raise typer.Exit(run(paths or []))


for _command in (
    window,
    features.features,
    measure.measure,
    measure.feature_map,
    train.train,
    classify.classify,
    scale.scale,
    evaluate.evaluate,
    compare.compare,
    improve.improve,
    segment.segment,
    reproduce.reproduce,
):
    app.command()(_command)
