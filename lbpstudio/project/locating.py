"""Finding the file that a class list means."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from lbpstudio.models.labels import plain
from lbpstudio.project.folders import find_images


class Locator:
    """`among` are the images that are open. A name that none of them has is sought below the list's folder."""

    def __init__(self, folder: Path, among: Sequence[Path]) -> None:
        self._folder, self._among = folder, among
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def matches(self, written: str) -> list[Path]:
        """By its path from the list's folder, or else every image whose path ends so."""
        written = written.replace("\\", "/")
        if file := self._by_path(written):
            return [Path(os.path.abspath(file))]  # noqa: PTH100  (a link keeps its own name)
        *folders, name = [plain(part) for part in written.split("/") if part not in ("", ".")] or [""]
        namesakes = self._open.get(name) or self._below.get(name, [])
        return [file for file in namesakes if list(map(plain, file.parts[-len(folders) - 1 : -1])) == folders]

    def _by_path(self, written: str) -> Path | None:
        """As written; else in any letter case; else, for a path from another computer, by its last parts."""
        if os.path.isfile(self._folder / written):  # noqa: PTH113  (this never raises on a bad name)
            return self._folder / written
        parts = [part for part in written.split("/") if part not in ("", ".")]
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
        return _by_name(find_images([self._folder]).files)


def _by_name(files: Sequence[Path]) -> dict[str, list[Path]]:
    """With and without the suffix."""
    namesakes: dict[str, list[Path]] = {}
    for file in dict.fromkeys(files):
        for name in {file.name, file.stem}:
            namesakes.setdefault(plain(name), []).append(file)
    return namesakes
