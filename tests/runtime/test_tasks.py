import subprocess
import sys
import threading

import numpy as np
import pytest

from lbpstudio.runtime.cache import ResultCache
from lbpstudio.runtime.tasks import Cancelled, Task, parallel_map, thread_count


def test_results_keep_their_order_and_nested_calls_finish():
    task = Task()
    with task.running():
        assert parallel_map(lambda n: parallel_map(lambda m: m * n, range(3)), range(40)) == [
            [0, n, 2 * n] for n in range(40)
        ]
    assert task.progress == (40, 40)


def test_cancelling_stops_the_remaining_items():
    task, started = Task(), []

    def work(item):
        started.append(item)
        task.cancelled = True

    with task.running(), pytest.raises(Cancelled):
        parallel_map(work, range(1000))
    assert len(started) <= thread_count()


def test_the_first_failure_is_raised():
    with pytest.raises(ValueError, match="'a'"):
        parallel_map(int, ["1", "a", "b"])


def test_the_thread_cap(monkeypatch):
    monkeypatch.setenv("LBPSTUDIO_THREADS", "1")
    assert set(parallel_map(lambda _: threading.get_ident(), range(99))) == {threading.get_ident()}
    monkeypatch.setenv("LBPSTUDIO_THREADS", "many")
    with pytest.raises(ValueError, match="LBPSTUDIO_THREADS"):
        parallel_map(str, range(2))


def test_the_cache_is_bounded_in_bytes():
    cache = ResultCache(33_000)
    first, second, third = (cache.fetch(key, lambda: np.zeros(10_000, np.uint8)) for key in "abc")
    assert cache.fetch("c", list) is third
    assert cache.fetch("b", list) is second
    assert cache.fetch("a", list) is not first
    assert cache.fetch("huge", lambda: np.zeros(10**5)).size == 10**5


@pytest.mark.parametrize(
    ("script", "unwanted"),
    [
        ("import lbpstudio.gui.app", "numba scipy sklearn"),
        ("from lbpstudio import *; import lbpstudio.cli.main", "PySide6"),
        ("import lbpstudio", "numpy"),
    ],
)
def test_slow_libraries_load_only_when_needed(script, unwanted):
    loaded = subprocess.check_output([sys.executable, "-c", f"{script}; import sys; print(*sys.modules)"], text=True)
    assert not set(loaded.split()) & set(unwanted.split())


def test_a_second_launch_compiles_nothing():
    script = """
from numba.core import event
from lbpstudio.workspace.warm_up import warm_up
with event.install_recorder("numba:compile") as compiled:
    warm_up()
print(len(compiled.buffer))"""
    launches = [subprocess.check_output([sys.executable, "-c", script], text=True) for _ in range(2)]
    assert int(launches[1]) == 0


def test_no_setting_waits_for_a_kernel_after_the_warm_up():
    script = """
import gc, numba, numpy as np
from lbpstudio import Descriptor
from lbpstudio.patterns.variants import VARIANTS
from lbpstudio.workspace.warm_up import warm_up

def kernels():
    compiled = (item for item in gc.get_objects() if isinstance(item, numba.core.dispatcher.Dispatcher))
    return {(kernel.__name__, signature) for kernel in compiled for signature in kernel.signatures}

warm_up()
before, noise = kernels(), np.random.default_rng(0).integers(0, 256, (200, 200), np.uint8)
for image in (noise, noise // 128, noise / 255 - 0.5):
    for descriptor in (
        *(Descriptor(variant).replace(denoise=blur) for variant in VARIANTS for blur in (None, "gaussian")),
        Descriptor("ltp", 23, 2.7, threshold=3),
        *(Descriptor(contrast="var", contrast_bins=bins) for bins in (2, 64)),
    ):
        descriptor.labels(image)
        descriptor.fit([image]).histogram(image)
print(kernels() - before)"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
