"""The files that ship with the app."""

from importlib.resources import files
from pathlib import Path


def bundled(*parts: str) -> Path:
    """A path under `resources`, alike in a checkout, a wheel and a bundle."""
    return Path(str(files("lbpstudio.resources"))).joinpath(*parts)


def bundled_lessons() -> list[Path]:
    return sorted(bundled("lessons").glob("*.toml"))


def manual(page: str) -> Path:
    return Path(str(files("lbpstudio.docs"))) / page
