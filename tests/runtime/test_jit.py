"""Whatever is wrong with numba's cache, a kernel compiles again and gives the right answer."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

# Each kernel meets its own mishap, so that one launch tries them all.
NAMES = ["first", "second", "third", "fourth", "fifth", "sixth"]
KERNELS = """
import parts
from parts import OFFSET, double
from lbpstudio.runtime.jit import kernel
"""
LAUNCH = """
import kernels, parts
{before}
for name in {names}:
    function = getattr(kernels, name)
    print(function(parts.Pair(left=1, right=5)), "loaded" if function.stats.cache_hits else "compiled")
"""
PARTS = """
from collections import namedtuple
import numpy as np
from lbpstudio.runtime.jit import inline

Pair = namedtuple("Pair", "left right")
FACTOR = 2
OFFSET = 10
TABLE = np.array([0, 100])

@inline
def double(value):
    return FACTOR * value
"""


def write_kernels(folder, expressions):
    definitions = [
        f"@kernel\ndef {name}(pair):\n    return {expression}\n"
        for name, expression in zip(NAMES, expressions, strict=False)
    ]
    (folder / "kernels.py").write_text("\n".join([KERNELS, *definitions]))
    (folder / "parts.py").write_text(PARTS)


def launch(folder, count=1, before="", **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache"), "PYTHONPATH": str(Path(__file__).parents[2])}
    command = [sys.executable, "-B", "-c", LAUNCH.format(before=before, names=NAMES[:count])]
    return subprocess.check_output(command, cwd=folder, env=environment | variables, text=True).splitlines()


def cache_file(folder, pattern):
    (path,) = (folder / "cache").rglob(f"kernels.{pattern}")
    return path


def edit(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


def test_damaged_files_are_replaced(tmp_path):
    write_kernels(tmp_path, [f"pair.left + {number}" for number in range(6)])
    launch(tmp_path, 6)
    cache_file(tmp_path, "first*.nbi").write_bytes(b"")
    cache_file(tmp_path, "second*.nbc").write_bytes(b"")
    os.truncate(cache_file(tmp_path, "third*.nbi"), 100)
    # This leaves a sound pickle of unsound machine code.
    data = cache_file(tmp_path, "fourth*.nbc")
    start = data.read_bytes().index(b"object") + 20
    data.write_bytes(data.read_bytes()[:start] + b"\xff" * 200 + data.read_bytes()[start + 200 :])
    cache_file(tmp_path, "fifth*.nbc").write_bytes(cache_file(tmp_path, "sixth*.nbc").read_bytes())
    cache_file(tmp_path, "sixth*.nbc").unlink()
    assert launch(tmp_path, 6) == [f"{number} compiled" for number in range(1, 7)]
    assert launch(tmp_path, 6) == [f"{number} loaded" for number in range(1, 7)]


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path):
    write_kernels(tmp_path, ["pair.left"])
    # A file in a folder's place stops even root from writing.
    block = "import shutil; shutil.rmtree('cache'); open('cache', 'w').close()"
    assert launch(tmp_path, before=block) == ["1 compiled"]
    assert launch(tmp_path, NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator") == ["1 compiled"]


def test_a_cache_that_numba_alone_wrote_is_replaced(tmp_path):
    write_kernels(tmp_path, ["pair.left"])
    launch(tmp_path, before="kernels.first.enable_caching()")
    assert launch(tmp_path) + launch(tmp_path) == ["1 compiled", "1 loaded"]


def test_a_cache_that_names_a_module_that_moved_is_replaced(tmp_path):
    write_kernels(tmp_path, ["pair.left"])
    (tmp_path / "former.py").write_text(PARTS)
    launch(tmp_path, before="import former as parts")
    assert b"former" in cache_file(tmp_path, "first*.nbi").read_bytes()
    (tmp_path / "former.py").unlink()
    assert launch(tmp_path) + launch(tmp_path) == ["1 compiled", "1 loaded"]


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        (
            {b"OFFSET = 10": b"OFFSET = 20", b"FACTOR = 2": b"FACTOR = 3", b"[0, 100]": b"[0, 200]"},
            ["21 compiled", "3 compiled", "200 compiled", "5 loaded"],
        ),
        ({b"FACTOR * value": b"FACTOR + value"}, ["11 loaded", "3 compiled", "100 loaded", "5 loaded"]),
        ({b"left right": b"right left"}, ["11 compiled", "2 compiled", "100 compiled", "5 compiled"]),
    ],
    ids=["constants", "helper", "fields"],
)
def test_an_edit_in_another_file_is_noticed(tmp_path, edits, expected):
    write_kernels(tmp_path, ["pair.left + OFFSET", "double(pair.left)", "parts.TABLE[pair.left]", "pair.right"])
    assert launch(tmp_path, 4) == ["11 compiled", "2 compiled", "100 compiled", "5 compiled"]
    for old, new in edits.items():
        edit(tmp_path / "parts.py", old, new)
    assert launch(tmp_path, 4) == expected
