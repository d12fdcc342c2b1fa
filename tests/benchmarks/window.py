"""These need a display; without one they run offscreen."""

import gc
import os
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from itertools import count, cycle
from pathlib import Path

import numpy as np

from tests.benchmarks.measuring import memory, once, peer_labels, peer_recipe, photograph, python, row, seconds

if not os.environ.get("DISPLAY"):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

BARE = """
import os, pyqtgraph as pg
from PySide6.QtCore import QTimer
application = pg.mkQApp(); window = pg.plot([1, 2]); QTimer.singleShot(0, lambda: (window.repaint(), os._exit(0)))
application.exec()
"""
OURS = """
import os, sys
from PySide6.QtCore import QTimer
from lbpstudio.gui import app
start = app.start
def start_and_leave(*given):
    window = start(*given); QTimer.singleShot(0, lambda: (window.repaint(), os._exit(0)))
    return window
app.start, sys.argv = start_and_leave, ["lbpstudio"]
from lbpstudio.cli.main import main
main()
"""


class Stalls:
    """The longest time for which the event loop does not come round."""

    def __init__(self):
        from PySide6.QtCore import Qt, QTimer

        self.gaps, self._last = [], time.perf_counter()
        self._timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer, timeout=self._tick)
        self._timer.start()

    def _tick(self):
        self.gaps.append((now := time.perf_counter()) - self._last)
        self._last = now

    def longest(self):
        self._timer.stop()
        return 1000 * max(self.gaps)


def wait(condition):
    from PySide6.QtCore import QEventLoop, QTimer
    from PySide6.QtWidgets import QApplication

    ticks = QTimer(interval=5)
    ticks.start()
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    QApplication.processEvents()


def at_rest(window):
    wait(lambda: not window.runner.busy and all(panel.settled for panel in window.live_views))


@contextmanager
def running(warm=True):
    from PySide6.QtCore import QSettings
    from PySide6.QtWidgets import QApplication

    from lbpstudio.gui.app import start

    _ = QApplication([])
    with tempfile.TemporaryDirectory() as folder:
        window = start([], QSettings(f"{folder}/preferences.ini", QSettings.Format.IniFormat), Path(folder))
        if warm:
            wait(lambda: window.runner.busy)
            at_rest(window)
        yield window, Path(folder)
        window.workspace.mark_saved(window.workspace.project, None)
        window.close()
    os._exit(0)


def show(window, path, image):
    np.save(path, image)
    window.opener.open([path])
    at_rest(window)


def time_start():
    """until the window is painted, as a multiple of a bare pyqtgraph window's time"""
    with tempfile.TemporaryDirectory() as home:
        bare, ours = (
            seconds(partial(python, "-c", code, XDG_CONFIG_HOME=home, XDG_STATE_HOME=home), 6) for code in (BARE, OURS)
        )
    row("ratio", ours / bare, "seconds", ours)


def time_first_launch():
    """the longest stall of the event loop while every kernel compiles, in ms"""
    if "NUMBA_CACHE_DIR" not in os.environ:
        with tempfile.TemporaryDirectory() as empty:
            print(python("-m", "tests.benchmarks", "first_launch", NUMBA_CACHE_DIR=empty).split("\n", 2)[2], end="")
        return
    with running(warm=False) as (window, _):
        wait(lambda: window.runner.busy)
        stalls, taken = Stalls(), once(partial(at_rest, window))
        row("stall", stalls.longest(), "seconds to compile all", taken)


def time_drag():
    """a slider moved 60 times a second for three seconds, with every panel live"""
    from PySide6.QtCore import Qt, QTimer

    from lbpstudio.models.settings import PRESETS
    from lbpstudio.workspace import edits

    with running() as (window, folder):
        window.workspace.adopt(PRESETS["fast"].settings)
        window.opener.open_samples("tissue")
        at_rest(window)
        edits.add_references(window.workspace, window.workspace.project.labelled)
        page, painted = window.go("explore"), []
        page.disturb.unfold()
        page.viewer.map.channel.finished.connect(lambda _: painted.append(None))
        for name, side, slider in (
            ("radius", 2048, page.operator.options["radius"].slider),
            ("rotation", 512, page.sliders.sliders["rotation"].slider),
        ):
            window.workspace.adopt_operator(PRESETS["classic" if name == "radius" else "fast"].settings)
            show(window, folder / f"{side}.npy", photograph(side))
            painted.clear()
            places = cycle([*range(1, slider.maximum() // 2), *range(slider.maximum() // 2, 1, -1)])
            hand = QTimer(interval=16, timerType=Qt.TimerType.PreciseTimer)
            hand.timeout.connect(lambda slider=slider, places=places: slider.setValue(next(places)))
            slider.setSliderDown(True)
            hand.start()
            stalls, end = Stalls(), time.perf_counter() + 3
            wait(lambda end=end: time.perf_counter() > end)
            hand.stop()
            slider.setSliderDown(False)
            row(f"{name} on {side}²: maps a second", len(painted) / 3, "longest stall", stalls.longest())
            at_rest(window)


def time_grid():
    """Classify's grid, scrolled by the wheel and in leaps while its pictures arrive; times in ms, memory in MB"""
    if "BENCHMARK_TILES" not in os.environ:
        for tiles in ("5000", "50000"):
            print(python("-m", "tests.benchmarks", "grid", BENCHMARK_TILES=tiles).split("\n", 2)[2], end="")
        return
    from PIL import Image

    tiles = int(os.environ["BENCHMARK_TILES"])
    with running() as (window, home):
        (folder := home / "tiles").mkdir()
        for number in range(tiles):
            file = folder / f"slide{number % 40}_{number}.png"
            if number < 100:
                Image.fromarray(photograph(512)[number : number + 150, :150]).save(file)
            else:
                file.hardlink_to(folder / f"slide{number % 100 % 40}_{number % 100}.png")
        page, empty = window.go("classify"), memory("VmRSS")
        page.score.work = lambda: "No score, so that only the grid is measured."
        window.opener.open([folder])
        wait(lambda: window.workspace.images)
        at_rest(window)
        grid, listed = page.gallery.grid, memory("VmRSS")
        grid.folding = False
        grid.present(grid.sections)
        bar, steps, stalls = grid.verticalScrollBar(), [], Stalls()
        for place in np.linspace(0, 0.95 * bar.maximum(), 40).astype(int).tolist():
            for step in range(10):
                end = time.perf_counter() + 1 / 60
                steps.append(once(lambda to=place + 90 * step: (bar.setValue(to), grid.viewport().repaint())))
                wait(lambda end=end: time.perf_counter() > end)
            at_rest(window)
        row(f"{tiles:,} images: median step", 1000 * float(np.median(steps)), "longest stall", stalls.longest())
        row("memory for the list", listed - empty, "and for scrolling", memory("VmRSS") - listed)
        stalls = Stalls()
        taken = once(lambda: (page.score.change.click(), at_rest(window)))
        row("Classes and groups… opens in", 1000 * taken, "longest stall", stalls.longest())


def time_slider():
    """from a change to the painted result, with the other panels live"""

    from lbpstudio import Descriptor, Perturbation
    from lbpstudio.models.settings import PRESETS
    from lbpstudio.workspace import edits

    def measure(window, change, panel):
        times, steps, stalls = [], count(1), Stalls()
        for _ in range(30):
            times.append(once(lambda: (change(next(steps)), wait(lambda: not panel.stale))))
            at_rest(window)
        return float(np.median(times)), stalls.longest()

    with running() as (window, folder):
        workspace, image = window.workspace, photograph(2048)
        workspace.adopt_operator(PRESETS["classic"].settings)
        show(window, folder / "large.npy", image)
        gc.collect()
        taken, stall = measure(
            window,
            lambda n: workspace.configure_operator(descriptor=Descriptor(radius=1 + n / 10)),
            window.page.viewer.map,
        )
        row(
            "radius on 2048²: times as fast as scikit-image",
            seconds(partial(peer_labels, image, 8, 1)) / taken,
            "ms",
            1000 * taken,
            "longest stall",
            stall,
        )

        workspace.adopt(PRESETS["fast"].settings)
        workspace.adopt_operator(PRESETS["fast"].settings)
        window.opener.open_samples("tissue")
        at_rest(window)
        edits.add_references(workspace, workspace.project.labelled)
        window.go("explore")
        show(window, folder / "small.npy", image := photograph(512))
        peer = seconds(partial(peer_recipe, image))
        for name, values in {
            "rotation": lambda n: {"rotation": n},
            "all sliders": lambda n: {"rotation": n, "zoom": 1.2, "noise": 0.02, "blur": 1, "gamma": 1.3},
        }.items():
            taken, stall = measure(
                window,
                lambda n, values=values: workspace.perturb(Perturbation(**values(n))),
                window.page.class_card,
            )
            row(
                f"{name} to class on 512²: multiple of scikit-image's three maps",
                taken / peer,
                "ms",
                1000 * taken,
                "longest stall",
                stall,
            )
