import os
import shutil
import subprocess
import sys

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from typer.testing import CliRunner

from lbpstudio import Descriptor
from lbpstudio.cli.commands import app
from lbpstudio.patterns.chunks import WholeImage, measure
from lbpstudio.patterns.errors import NothingToCount
from lbpstudio.project.bundled import bundled
from tests.test_docs import ROOT, blocks

DESCRIPTOR = Descriptor("clbp", radius=(1, 3), smooth=True) + Descriptor("ltp", normalize=True)


@pytest.mark.parametrize(("position", "printed"), [(1, "classified"), (2, "labels")])
def test_the_dask_page_runs_as_a_script(tmp_path, monkeypatch, position, printed):
    shutil.copytree(bundled("samples"), tmp_path, dirs_exist_ok=True)
    (_, training), (_, code) = (blocks(ROOT / "docs" / "dask.md")[n] for n in (0, position))
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(app, training.split()[2:]).exit_code == 0
    (tmp_path / "script.py").write_text(code, "utf-8")
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    run = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stdout.count(printed) == 1


@pytest.mark.parametrize(("shape", "side"), [((200, 401), 200), ((201, 205), 200), ((206, 202), 200), ((23, 31), 2)])
def test_thin_dask_chunks_give_the_result_of_the_whole(photographs, shape, side):
    pixels = photographs["gravel"][: shape[0], : shape[1]]
    image = da.from_array(pixels, chunks=side)
    chunks = [block.compute() for block in da.overlap.overlap(image, DESCRIPTOR.margin, "none").blocks.ravel()]
    whole = WholeImage.of(DESCRIPTOR, [measure(DESCRIPTOR, chunk) for chunk in chunks], (pixels.mean(), pixels.std()))
    labels = image.map_overlap(whole.labels, DESCRIPTOR.margin, "none", part="magnitude@3", meta=np.empty((0, 0), "u1"))
    assert_array_equal(whole.histogram([whole.counts(chunk) for chunk in chunks]), DESCRIPTOR.histogram(pixels))
    assert_array_equal(labels.compute(), DESCRIPTOR.labels(pixels, "magnitude@3"))


def test_chunks_may_be_one_pixel_wide(texture):
    descriptor = Descriptor("clbp", radius=3)
    chunks = [texture[:, max(column - 3, 0) : column + 4] for column in range(texture.shape[1])]
    whole = WholeImage.of(descriptor, [measure(descriptor, chunk) for chunk in chunks])
    assert_array_equal(whole.histogram([whole.counts(chunk) for chunk in chunks]), descriptor.histogram(texture))


def test_an_image_that_is_too_small_is_still_refused():
    descriptor, chunk = Descriptor(radius=3), np.zeros((4, 4), np.uint8)
    whole = WholeImage.of(descriptor, [measure(descriptor, chunk)])
    with pytest.raises(NothingToCount):
        whole.histogram([whole.counts(chunk)])
