"""The files that ship with the app."""

from importlib.resources import files
from pathlib import Path


def bundled(*parts: str) -> Path:
    """A path under `resources`, alike in a checkout, a wheel and a bundle."""
    return Path(str(files("lbpstudio.resources"))).joinpath(*parts)
