import os

# Before NumPy loads. On a busy machine, OpenBLAS's threads wait for each other and triple the time of small fits.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import pytest
from hypothesis import settings
from skimage import data

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def photographs():
    return {name: getattr(data, name)() for name in ("brick", "grass", "gravel")}


@pytest.fixture
def texture(photographs):
    """A small photograph with a coarsely quantized part, so that ties are common."""
    image = photographs["gravel"][100:147, 200:261].copy()
    image[:, :25] &= 0xE0
    return image


@pytest.fixture
def rng():
    return np.random.default_rng(7)
