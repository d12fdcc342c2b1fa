"""The `lbpstudio` command."""

import atexit
import gc
import os
import sys
from io import TextIOWrapper
from pathlib import Path

COMMANDS = (
    "window",
    "features",
    "measure",
    "feature-map",
    "train",
    "classify",
    "scale",
    "evaluate",
    "compare",
    "improve",
    "segment",
    "reproduce",
)
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main() -> None:
    """Paths alone open the window at once, without loading the commands."""
    # OpenBLAS's idle threads would spin on the cores that ours need. It reads this when NumPy is first imported.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    words = sys.argv[1:]
    # A plain word that names no file is a mistyped command, which deserves that answer.
    is_command = bool(words) and (words[0] in COMMANDS or (words[0].isalpha() and not Path(words[0]).exists()))
    if is_command or any(word.startswith("-") for word in words):
        # Loading the libraries makes many objects and no garbage. Searching them took a tenth of a short command.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
        from lbpstudio.cli.commands import app

        if isinstance(sys.stdout, TextIOWrapper):  # a narrow encoding must not fail a command whose work is done
            sys.stdout.reconfigure(errors="backslashreplace")
        app(prog_name="lbpstudio")
    else:
        from lbpstudio.gui.app import run

        sys.exit(run([Path(word) for word in words]))
