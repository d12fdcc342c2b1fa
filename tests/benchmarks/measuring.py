import os
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
from skimage import data, feature

USUAL = ((8, 1), (16, 2), (24, 3))


def photograph(side):
    return np.tile(data.gravel(), (-(-side // 512),) * 2)[:side, :side].copy()


def once(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def seconds(work, budget=0.4):
    """The median of as many runs as fit the budget, after one to warm up. A long job is run only once more."""
    first = once(work)
    return float(np.median([once(work) for _ in range(int(min(max(budget / first, 1 if first > 1 else 5), 200)))]))


def peer_labels(image, points, radius):
    return feature.local_binary_pattern(image, points, radius, "uniform")


def peer_recipe(image):
    return [peer_labels(image, *usual) for usual in USUAL]


def peer_histogram(image, points, radius):
    counts = np.bincount(
        peer_labels(image, points, radius)[radius:-radius, radius:-radius].astype(int).ravel(), minlength=points + 2
    )
    return counts / counts.sum()


@contextmanager
def threads(count):
    os.environ["LBPSTUDIO_THREADS"] = str(count)
    yield
    del os.environ["LBPSTUDIO_THREADS"]


def python(*words, **environment):
    return subprocess.run(
        [sys.executable, *map(str, words)],
        check=True,
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | environment,
    ).stdout


def memory(field):
    """In MB, on Linux: VmRSS now, or VmHWM, the peak."""
    with open("/proc/self/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) for line in status if line.startswith(field)) / 1024


def extra_memory(work):
    """The seconds taken, and the peak MB above what was in use before."""
    with open("/proc/self/clear_refs", "w") as peak:  # noqa: PTH123
        peak.write("5")
    before, taken = memory("VmRSS"), once(work)
    return taken, memory("VmHWM") - before


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )
