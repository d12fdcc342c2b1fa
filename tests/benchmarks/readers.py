import tempfile
import time
from pathlib import Path

import numpy as np

from tests.benchmarks.measuring import extra_memory, photograph, row
from tests.slides import write_slide


def _least_cpu(*works):
    """The works take turns, so that a busy machine slows all alike."""
    least = [np.inf] * len(works)
    for _ in range(9):
        for number, work in enumerate(works):
            start = time.process_time()
            work()
            least[number] = min(least[number], time.process_time() - start)
    return least


def time_readers():
    """reading instruments' files, beside each library's own call"""
    import czifile
    import liffile
    import nd2
    import nibabel
    import nrrd
    import pydicom
    import tifffile

    from lbpstudio import read_image
    from lbpstudio.cli import instrument_files as files
    from lbpstudio.images.readers.dicom_headers import _read_header
    from lbpstudio.images.slides import Slide
    from lbpstudio.images.volumes import read_volume

    stack = np.stack([np.roll(photograph(512), z, 0) for z in range(40)]).astype(np.uint16) * 9
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (series := folder / "series").mkdir()
        for z, plane in enumerate(stack):
            place = {"ImagePositionPatient": [0, 0, z], "PixelSpacing": [1, 1]}
            files.write_dicom(series / f"{z}.dcm", plane, RescaleSlope=1, RescaleIntercept=-1024, **place)
        files.write_dicom(folder / "j2k.dcm", stack[0], "JPEG2000Lossless", RescaleSlope=1, RescaleIntercept=-1024)
        for suffix in ("nii", "nii.gz"):
            nibabel.Nifti1Image(stack.T, np.eye(4)).to_filename(folder / f"a.{suffix}")
        nrrd.write(str(folder / "a.nrrd"), stack.T, compression_level=1)
        files.write_czi(folder / "a.czi", [({"Z": z}, plane) for z, plane in enumerate(stack)], (1, 1, 1))
        files.write_nd2(folder / "a.nd2", stack[..., None], (1, 1), ["a"])
        files.write_lif(folder / "a.lif", {"a": stack[:, None]}, (1, 1, 1), ["a"])
        tifffile.imwrite(folder / "a.tif", stack, imagej=True, metadata={"axes": "ZYX"})
        write_slide(folder / "a.svs", 3000)

        def peer_slice(dataset):
            return pydicom.pixels.apply_modality_lut(dataset.pixel_array, dataset)

        def peer_series(path):
            datasets = sorted(map(pydicom.dcmread, path.iterdir()), key=lambda one: one.ImagePositionPatient[2])
            return np.stack(list(map(peer_slice, datasets)))

        def peer_nifti(path):
            return np.asarray(nibabel.load(path, mmap=False).dataobj)

        row("file", "ms", "the library's ms", "ratio")
        for file, read, peer in (
            ("series/0.dcm", read_image, lambda path: peer_slice(pydicom.dcmread(path))),
            ("j2k.dcm", read_image, lambda path: peer_slice(pydicom.dcmread(path))),
            ("series", read_volume, peer_series),
            ("a.nii", read_volume, peer_nifti),
            ("a.nii.gz", read_volume, peer_nifti),
            ("a.nrrd", read_volume, lambda path: nrrd.read(str(path))),
            ("a.czi", read_volume, lambda path: czifile.imread(str(path))),
            ("a.nd2", read_volume, nd2.imread),
            ("a.lif", read_volume, liffile.imread),
            ("a.tif", read_volume, tifffile.imread),
            ("a.svs", lambda path: Slide(path).read(), tifffile.imread),
        ):
            ours, theirs = _least_cpu(
                lambda read=read, file=file: (_read_header.cache_clear(), read(folder / file)),
                lambda peer=peer, file=file: peer(folder / file),
            )
            row(file, 1000 * ours, 1000 * theirs, ours / theirs)


def time_slide():
    """a generated slide of 60,000² pixels"""
    from scipy import ndimage  # noqa: F401  (its import is not the slide's cost)

    from lbpstudio import Sample
    from lbpstudio.images.regions import Rectangle
    from lbpstudio.images.slides import Slide

    with tempfile.TemporaryDirectory() as folder:
        path = write_slide(Path(folder, "a.svs"))
        row("task", "CPU seconds", "extra MB")
        for name, work in {
            "opening and the first overview": lambda: Slide(path).overview,
            "the same, and the tiles that hold tissue": lambda: Slide(path).tiles(4),
            "a region of 1,000² at full resolution": Sample(path, Rectangle(30_000, 30_000, 1000, 1000)).load,
            "the whole slide at 8 µm": Sample(path, resample_to=8).load,
            "the whole slide at 5 µm": Sample(path, resample_to=5).load,
        }.items():
            start = time.process_time()
            megabytes = extra_memory(work)[1]
            row(name, time.process_time() - start, megabytes)
