"""Finding the file that a class list means."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from lbpstudio.images.series import slices_in
from lbpstudio.models.labels import plain
from lbpstudio.project.folders import find_images
from lbpstudio.project.words import MASK_FOLDER


class Locator:
    """Finds the files of one column. `among` are the images that are open."""

    def __init__(self, folder: Path, column: Sequence[str], among: Sequence[Path] = (), masks: bool = False) -> None:
        self._folder, self._column, self._among, self._masks = folder, column, among, masks
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def matches(self, written: str) -> list[Path]:
        """By its path from the list's folder, or else every image whose path ends so."""
        if file := self._by_path(written):
            return [Path(os.path.abspath(file))]  # noqa: PTH100  (a link keeps its own name)
        *folders, name = [plain(part) for part in _parts(written)] or [""]
        namesakes = self._open.get(name) or self._below.get(name, [])
        files = [file for file in namesakes if list(map(plain, file.parts[-len(folders) - 1 : -1])) == folders]
        if len(files) > 1:  # images/1.png and masks/1.png are no rivals
            return [file for file in files if bool(MASK_FOLDER.fullmatch(file.parent.name)) == self._masks] or files
        return files

    def _by_path(self, written: str) -> Path | None:
        """As written; else in any letter case; else, for a path from another computer, by its last parts."""
        written = written.replace("\\", "/")
        if os.path.isfile(self._folder / written):  # noqa: PTH113  (this never raises on a bad name)
            return self._folder / written
        if written and slices_in(self._folder / written):
            return self._folder / written
        parts = _parts(written)
        for start in range(len(parts) if re.match(r"/|[A-Za-z]:", written) else 1):
            path = self._folder
            for part in parts[start:]:
                names = [part] if part == ".." else self._listing(path).get(plain(part), [])
                if len(names) != 1:
                    break
                path /= names[0]
            else:
                return path if path.is_file() else None
        return None

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            names = self._listings[folder] = {}
            for name in os.listdir(folder) if os.path.isdir(folder) else ():  # noqa: PTH112, PTH208
                names.setdefault(plain(name), []).append(name)
        return self._listings[folder]

    @cached_property
    def _open(self) -> dict[str, list[Path]]:
        return _by_name(self._among)

    @cached_property
    def _below(self) -> dict[str, list[Path]]:
        """Where other rows lead to their files, one that does not is missing, and a namesake is another image."""
        return {} if any(map(self._by_path, self._column)) else _by_name(find_images([self._folder]).files)


def _parts(written: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", written) if part not in ("", ".")]


def _by_name(files: Sequence[Path]) -> dict[str, list[Path]]:
    """With and without the suffix."""
    namesakes: dict[str, list[Path]] = {}
    for file in dict.fromkeys(files):
        for name in {file.name, file.stem}:
            namesakes.setdefault(plain(name), []).append(file)
    return namesakes
