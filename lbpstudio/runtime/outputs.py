"""Folders of results. A hidden manifest lists what was written, so that outputs and the user's files are told apart."""

import hashlib
import json
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from lbpstudio.runtime.storage import replacing

MANIFEST = ".lbpstudio-outputs.json"


def outputs_in(folder: Path) -> dict[str, str]:
    """The names of the files that were written into the folder, each with its digest."""
    try:
        return {str(name): str(digest) for name, digest in json.loads((folder / MANIFEST).read_bytes()).items()}
    except (OSError, ValueError, AttributeError):
        return {}


def digest_of(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class OutputFolder:
    """One run's files. They replace only earlier outputs that nobody has changed and that this run does not read."""

    def __init__(self, path: Path, inputs: Iterable[Path]) -> None:
        path.mkdir(parents=True, exist_ok=True)
        self.path, self._earlier, self._written = path, outputs_in(path), dict[str, str]()
        self._inputs = {file.resolve() for file in inputs if file.name in self._earlier}

    def claim(self, stem: str, suffix: str) -> Path:
        """The path for a new file, numbered if the name is taken."""
        names = (f"{stem}{suffix}" if number == 1 else f"{stem}-{number}{suffix}" for number in count(1))
        name = next(name for name in names if name.casefold() not in self._written and self._is_free(name))
        self._written[name.casefold()] = name
        return self.path / name

    def claim_table(self, stem: str) -> Path:
        """For a CSV file, which has its metadata beside it."""
        path = self.claim(stem, ".csv")
        self._written[f"{path.name}.json".casefold()] = f"{path.name}.json"
        return path

    def close(self, keep: tuple[str, ...]) -> None:
        """Remove the files of earlier runs, except those whose names end like one of `keep`."""
        manifest = dict(self._earlier)
        for name in self._earlier:
            if name.casefold() not in self._written and not name.endswith(keep) and self._is_free(name):
                (self.path / name).unlink(missing_ok=True)
                del manifest[name]
        manifest |= {name: digest for name in self._written.values() if (digest := digest_of(self.path / name))}
        with replacing(self.path / MANIFEST) as file:
            file.write(json.dumps(manifest, indent=1).encode())

    def _is_free(self, name: str) -> bool:
        path = self.path / name
        if path.name != name or path.is_symlink():  # a manifest never reaches outside its folder
            return False
        return not path.exists() or (
            path.resolve() not in self._inputs and digest_of(path) == self._earlier.get(name, "")
        )
