"""`lbpstudio --self-test`: does this installation have all its parts?"""

import os
import sys
import traceback
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from lbpstudio.models.settings import PRESETS
from lbpstudio.project.bundled import bundled
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.reading import read_dataset


def _require(condition: object, failure: str) -> None:
    if not condition:
        raise RuntimeError(failure)


def _decode(folder: Path) -> None:
    """Decoding LZW TIFF, 16-bit PNG, JPEG and PNM"""
    import imagecodecs
    import tifffile

    from lbpstudio import read_image

    color = np.random.default_rng(0).integers(0, 1 << 16, (24, 32, 3), np.uint16)
    tifffile.imwrite(folder / "lzw.tif", color, compression="lzw")
    (folder / "deep.png").write_bytes(imagecodecs.png_encode(color))
    (folder / "deep.ppm").write_bytes(b"P6 32 24 65535\n" + color.astype(">u2").tobytes())
    for name in ("lzw.tif", "deep.png", "deep.ppm"):
        _require(np.array_equal(read_image(folder / name, channel=1), color[..., 1]), f"{name} was misread")
    tifffile.imwrite(folder / "jpeg.tif", np.full((32, 32, 3), 99, np.uint8), compression="jpeg")
    _require((read_image(folder / "jpeg.tif") == 99).all(), "jpeg.tif was misread")


def _instruments(folder: Path) -> None:
    """Reading SVS, DICOM, NIfTI, NRRD, CZI, ND2 and LIF"""
    import nrrd
    import tifffile
    from nibabel.nifti1 import Nifti1Image

    from lbpstudio import read_image
    from lbpstudio.cli import instrument_files as files
    from lbpstudio.images.slides import Slide
    from lbpstudio.images.volumes import read_volume

    stack = np.random.default_rng(0).integers(0, 4096, (3, 24, 32), np.uint16)
    (folder / "series").mkdir()
    for z, compression in enumerate(("JPEGLosslessSV1", "JPEGLSLossless", "JPEG2000Lossless")):
        place = {"ImagePositionPatient": [0, 0, 2 * z], "PixelSpacing": [0.5, 0.5]}
        files.write_dicom(folder / "series" / f"IM{9 - z}", stack[z], compression, **place)
    Nifti1Image(stack.T, np.diag([-0.5, -0.5, 2, 1])).to_filename(folder / "a.nii.gz")
    nrrd.write(str(folder / "a.nrrd"), stack.T, {"spacings": [0.5, 0.5, 2]})
    blocks = [({"Z": z}, plane) for z, plane in enumerate(stack)]
    files.write_czi(folder / "a.czi", blocks, (2000, 500, 500), compression="zstd")
    files.write_nd2(folder / "a.nd2", stack[..., None], (2000, 500), ["DAPI"])
    files.write_lif(folder / "a.lif", {"a": stack[:, None]}, (2000, 500, 500), ["DAPI"])
    for name in ("series", "a.nii.gz", "a.nrrd", "a.czi", "a.nd2", "a.lif"):
        values, geometry = read_volume(folder / name)
        _require(np.array_equal(values, stack), f"{name} was misread")
        _require(np.allclose(np.array(geometry.spacing, float), (2000, 500, 500)), f"{name} has the wrong spacing")
    files.write_dicom(folder / "rle.dcm", stack[0], "RLELossless")
    files.write_czi(folder / "xr.czi", blocks[:1], (1, 1, 1), compression="jpegxr")
    for name in ("rle.dcm", "xr.czi"):
        _require(np.array_equal(read_image(folder / name), stack[0]), f"{name} was misread")
    with tifffile.TiffWriter(folder / "a.svs") as writer:
        for side, tile in ((512, (64, 64)), (32, None), (128, (64, 64))):  # the second is the thumbnail
            level = np.full((side, side, 3), side // 4, np.uint8)
            writer.write(level, tile=tile, compression="jpeg", description="Aperio|MPP = 0.5", metadata=None)
    slide = Slide(folder / "a.svs")
    _require(slide.pixel_size == 0.5 and (slide.read(None, 5) == 32).all(), "a.svs was misread")


def _annotations(folder: Path) -> None:
    """Reading ImageJ's regions and Excel's lists"""
    from roifile import ImagejRoi

    from lbpstudio.cli.instrument_files import write_xlsx
    from lbpstudio.images.annotations import read_regions

    ImagejRoi.frompoints([[2, 3], [12, 3], [12, 9], [2, 9]]).tofile(folder / "a.roi")
    [(region, *_)] = read_regions(folder / "a.roi")
    _require(region.paint(region.bounds).sum() == 60, "a.roi was misread")
    write_xlsx(folder / "a.xlsx", [["file", "class"], [str(bundled("samples", "mosaic.png")), "wall"]])
    _require([label for _, label in read_dataset(folder / "a.xlsx").images] == ["wall"], "a.xlsx was misread")


def _measure(folder: Path) -> None:
    """Measuring and comparing"""
    from lbpstudio.experiments.compare import compare
    from lbpstudio.experiments.measure import measure

    dataset = read_dataset(bundled("samples", "tissue"))
    _require(measure(dataset).measured.all(), "a tile was not measured")
    comparison = compare(dataset)
    _require(comparison.p_value is not None and comparison.p_value < 0.05, comparison.summary)
    comparison.save(folder / "comparison")


def _describe(folder: Path) -> None:
    """Running every variant"""
    from lbpstudio import Descriptor, Sample, estimate_scale, read_image
    from lbpstudio.patterns.variants import VARIANTS

    image = read_image(bundled("samples", "photographs", "gravel.png"))[:96, :96]
    for name in VARIANTS:
        _require(np.isclose(Descriptor(name).histogram(image).sum(), 1), f"the histogram of {name} does not sum to 1")
    _require(np.allclose(Descriptor().histogram(image), Descriptor().histogram(np.rot90(image))), "riu2 turned")
    _require(estimate_scale(image).reliable, "gravel has no scale")
    _require(
        np.ptp(Sample(bundled("samples", "tissue", "tumor", "tumor-1.png"), channel="eosin").load().grey),
        "no eosin was found",
    )


def _export(folder: Path) -> None:
    """Classifying, mapping and exporting"""
    from lbpstudio.experiments.evaluate import evaluate
    from lbpstudio.experiments.features import features
    from lbpstudio.experiments.segment import segment
    from lbpstudio.experiments.train import train
    from lbpstudio.models.model_file import load_model
    from lbpstudio.project.project import Project
    from lbpstudio.project.project_file import load_project, save_project

    dataset, settings = read_dataset(bundled("samples", "tissue")), PRESETS["default"].settings
    tiles, study = dataset.images, evaluate(dataset, settings)
    _require(study.evaluation.accuracy > 0.4, study.summary)
    study.save(folder / "study")
    features(dataset, settings).save(folder / "features.csv")
    _require(len((folder / "features.csv").read_text("utf-8").splitlines()) == len(tiles) + 1, "rows are missing")
    train(Dataset(tiles[-6:]), replace(settings, rule="logistic")).save(folder / "a.lbpmodel")
    *_, tumor = segment(Dataset(tiles[-1:]), load_model(folder / "a.lbpmodel")).table.rows
    _require(tumor[5] > 0.5, "a tile was not mapped")
    save_project(Project(references=tuple(tiles), classes={e.identity: c for e, c in tiles}), folder / "a.lbpstudio")
    _require(len(load_project(folder / "a.lbpstudio").references) == len(tiles), "the project lost references")


def _window(folder: Path) -> None:
    """Opening the window and classifying the samples"""
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from lbpstudio.gui.self_test import try_window

    print(f"({try_window(folder)})", end=" ")


def run() -> int:
    failures = 0
    with TemporaryDirectory() as folder:
        for check in (_decode, _instruments, _annotations, _describe, _export, _measure, _window):
            print(f"{check.__doc__}:", end=" ", flush=True)
            try:
                check(Path(folder))
                print("ok")
            except Exception:
                failures += 1
                print("FAILED", traceback.format_exc(), sep="\n")
    return int(failures > 0)
