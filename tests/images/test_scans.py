import itertools
import logging
import traceback
import warnings

import nibabel
import nrrd
import numpy as np
import pydicom
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from pydicom import uid

from lbpstudio import Sample, read_image
from lbpstudio.cli.instrument_files import write_dicom
from lbpstudio.images.geometry import fit_mask
from lbpstudio.images.readers import open_image
from lbpstudio.images.volumes import read_volume
from lbpstudio.project.project import Project
from lbpstudio.project.project_file import save_project
from lbpstudio.project.reading import read_dataset
from tests import data_sets

# From (x, y, z) to mm towards the right, the front and the head, as NIfTI has it.
AFFINE = np.array([[-0.5, 0, 0, 10], [0, -0.5, 0, 20], [0, 0, 2, -30], [0, 0, 0, 1]])
STORAGE_ORDERS = [
    np.column_stack([axes, senses])
    for axes in itertools.permutations(range(3))
    for senses in itertools.product((1, -1), repeat=3)
]


@pytest.fixture
def ct(rng):
    return rng.integers(-1000, 2000, (5, 12, 16), np.int16)


def write_series(folder, values, prefix="IM", numbers=None, **elements):
    """The names and the instance numbers are in another order than the slices."""
    folder.mkdir(parents=True, exist_ok=True)
    for z in range(len(values)) if numbers is None else numbers:
        scrambled = (3 * z + 1) % len(values)
        place = {"ImagePositionPatient": [-10, -20, 2 * z - 30], "PixelSpacing": [0.5, 0.5], "SliceThickness": 3}
        scale = {"RescaleSlope": 1, "RescaleIntercept": -1024, "InstanceNumber": scrambled}
        write_dicom(folder / f"{prefix}{scrambled}", (values[z] + 1024).astype(np.uint16), **place | scale | elements)
    return folder


def write_nifti(path, values, affine=AFFINE, order=STORAGE_ORDERS[0]):
    nibabel.Nifti1Image(values.T, affine).as_reoriented(order).to_filename(path)
    return path


def shifted(x, y, z):
    return AFFINE @ nibabel.affines.from_matvec(np.eye(3), [x, y, z])


def test_every_format_and_order_gives_the_same_volume_and_pages(tmp_path, ct):
    paths = [write_series(tmp_path / "series", ct)]
    for number, order in enumerate(STORAGE_ORDERS):
        paths.append(write_nifti(tmp_path / f"{number}.nii{'.gz' if number % 3 else ''}", ct, order=order))
        stored = nibabel.load(paths[-1])
        header = {"space": "RAS", "space directions": stored.affine[:3, :3].T, "space origin": stored.affine[:3, 3]}
        nrrd.write(str(tmp_path / f"{number}.nrrd"), np.asarray(stored.dataobj), header)
        paths.append(tmp_path / f"{number}.nrrd")
    for path in paths:
        values, geometry = read_volume(path)
        assert_array_equal(values, ct, strict=True)
        assert geometry.spacing == (2000, 500, 500)
        assert geometry.affine[:3, 3].tolist() == [-10_000, -20_000, -30_000]
        assert_array_equal(read_image(path, 1), ct[1], strict=True)
        assert Sample(path, page=1).known_pixel_size == 500
    assert_array_equal(read_volume(paths[0] / "IM2").values, ct)


@pytest.mark.parametrize("orientation", [[0, 1, 0, 0, 0, -1], [1, 0, 0, 0, 0, -1]])
def test_thick_sagittal_and_coronal_slices_stay_as_they_were_taken(tmp_path, ct, orientation):
    for z, plane in enumerate(ct):
        position = [4 * z, 0, 0] if orientation[1] else [0, 4 * z, 0]
        place = {"ImagePositionPatient": position, "ImageOrientationPatient": orientation, "PixelSpacing": [1, 1]}
        write_dicom(tmp_path / f"{z}.dcm", plane, **place)
    assert_array_equal(read_volume(tmp_path).values, ct)
    assert_array_equal(read_image(tmp_path / "3.dcm"), ct[3])


@pytest.mark.parametrize(
    "syntax",
    [
        "ImplicitVRLittleEndian",
        "DeflatedExplicitVRLittleEndian",
        "RLELossless",
        "JPEGLosslessSV1",
        "JPEGLSLossless",
        "JPEG2000Lossless",
    ],
)
def test_compression_and_sign(tmp_path, ct, rng, syntax):
    write_dicom(tmp_path / "a", ct[0].view(np.uint16), syntax, PixelRepresentation=1)
    assert_array_equal(read_image(tmp_path / "a"), ct[0], strict=True)
    color = rng.integers(0, 255, (12, 16, 3), np.uint8)
    write_dicom(tmp_path / "b", color, syntax, PhotometricInterpretation="RGB")
    assert_array_equal(read_image(tmp_path / "b", channel="blue"), color[..., 2])


def test_inversion_and_fractional_rescaling(tmp_path, rng):
    stored = rng.integers(0, 4096, (8, 9), np.uint16)
    write_dicom(tmp_path / "a", stored, PhotometricInterpretation="MONOCHROME1", BitsStored=12)
    write_dicom(tmp_path / "b", stored, RescaleSlope=0.25, RescaleIntercept=-3)
    write_dicom(tmp_path / "c", stored, RescaleSlope=100, RescaleIntercept=-3)
    for name, expected in (("a", 4095 - stored), ("b", stored / 4 - 3), ("c", stored * 100.0 - 3)):
        assert_array_equal(read_image(tmp_path / name), expected)


def test_frames_are_ordered_by_position(tmp_path, ct):
    def item(**elements):
        dataset = pydicom.Dataset()
        dataset.update(elements)
        return [dataset]

    order = [3, 0, 4, 1, 2]
    groups = [item(PlanePositionSequence=item(ImagePositionPatient=[0, 0, 2 * z]))[0] for z in order]
    shared = item(
        PixelMeasuresSequence=item(PixelSpacing=[0.5, 0.5]),
        PixelValueTransformationSequence=item(RescaleSlope=2, RescaleIntercept=0),
    )
    write_dicom(
        tmp_path / "a", ct[order], PerFrameFunctionalGroupsSequence=groups, SharedFunctionalGroupsSequence=shared
    )
    write_dicom(tmp_path / "cine", ct)
    values, geometry = read_volume(tmp_path / "a")
    assert_array_equal(values, 2 * ct)
    assert geometry.spacing == (2000, 500, 500)
    values, geometry = read_volume(tmp_path / "cine")
    assert_array_equal(values, ct)
    assert geometry.axis == "T"


def test_series_and_times_in_one_folder_are_kept_apart(tmp_path, ct):
    write_series(tmp_path, ct, "A")
    write_series(tmp_path, ct + 1, "B", SeriesInstanceUID="1.2.4", AcquisitionNumber=2)
    write_series(tmp_path, ct + 2, "C", SeriesInstanceUID="1.2.4", AcquisitionNumber=1)
    (tmp_path / "A1 copy").write_bytes((tmp_path / "A1").read_bytes())
    with pytest.raises(ValueError, match="several volumes"):
        read_volume(tmp_path)
    with open_image(tmp_path) as source:
        assert [scene.axes for scene in source.scenes] == [{"Z": 5}, {"T": 2, "Z": 5}]
        assert_array_equal(read_volume(tmp_path, source.page_at({"scene": 1, "T": 1})).values, ct + 1)
    for name, expected in (("A1", ct), ("B3", ct + 1), ("C0", ct + 2)):
        assert_array_equal(read_volume(tmp_path / name).values, expected)


def test_a_missing_slice_makes_no_volume_but_leaves_the_pages(tmp_path, ct):
    folder = write_series(tmp_path / "series", ct, numbers=[0, 1, 3, 4])
    with pytest.raises(ValueError, match="2 to 4 mm apart"):
        read_volume(folder)
    pixels = Sample(folder, write_nifti(tmp_path / "mask.nii", (ct > 0).astype(np.uint8)), 2).load()
    assert_array_equal(pixels.grey, ct[3])
    assert_array_equal(pixels.mask, ct[3] > 0)


def test_a_mask_is_fitted_by_position(tmp_path, ct):
    folder, expected = write_series(tmp_path / "series", ct), np.zeros(ct.shape, np.uint8)
    geometry = read_volume(folder).geometry
    for depth in (1, 3):
        part = expected[1 : 1 + depth, 2:9, 5:15] = (ct[1 : 1 + depth, 2:9, 5:15] > 0).astype(np.uint8)
        for order in STORAGE_ORDERS[::5]:
            mask = write_nifti(tmp_path / "mask.nii.gz", part, shifted(5, 2, 1), order)
            assert_array_equal(fit_mask(*read_volume(mask), geometry), expected)
            assert_array_equal(Sample(folder, mask, 1).load().mask, expected[1])
            assert_array_equal(Sample(folder / "IM4", mask).load().mask, expected[1])
    with pytest.raises(ValueError, match="mask is empty"):
        Sample(folder, mask, 0).load()


@pytest.mark.parametrize(
    ("affine", "cause"),
    [
        (AFFINE @ np.diag([2, 2, 1, 1]), "1 × 1 × 2 mm and the image's 0.5 × 0.5 × 2 mm"),
        (shifted(0.5, 0, 0), "0.50 of a voxel"),
        (shifted(3, 0, 0), "painted outside"),
        (nibabel.affines.from_matvec(nibabel.eulerangles.euler2mat(0.2)) @ AFFINE, "tilted"),
    ],
)
def test_a_mask_that_does_not_fit_is_refused(tmp_path, ct, affine, cause):
    image, mask = write_nifti(tmp_path / "a.nii", ct), write_nifti(tmp_path / "m.nii", np.ones_like(ct), affine)
    with pytest.raises(ValueError, match=cause):
        fit_mask(*read_volume(mask), read_volume(image).geometry)
    with pytest.raises(ValueError, match=cause):
        Sample(image, mask, 2).load()


def test_without_a_position_a_mask_follows_the_stored_order(tmp_path, ct):
    np.save(tmp_path / "image.npy", ct)
    np.save(tmp_path / "mask.npy", ct > 0)
    write_nifti(tmp_path / "image.nii", ct, np.eye(4))
    write_nifti(tmp_path / "mask.nii", (ct > 0).astype(np.uint8), np.eye(4))
    for image, mask in itertools.product(("npy", "nii"), repeat=2):
        pixels = Sample(tmp_path / f"image.{image}", tmp_path / f"mask.{mask}", 3).load()
        assert_array_equal(pixels.mask, pixels.grey > 0)


def test_a_folder_is_read_with_patients_as_groups_and_no_names(tmp_path, ct, caplog):
    secrets = ("Roe^Jane", "MRN-77", "MRN-78", "19570321")
    with warnings.catch_warnings(action="ignore"):
        header = {"PatientName": secrets[0], "PatientBirthDate": secrets[3], "SeriesInstanceUID": f"1.{secrets[3]}.x"}
        for folder, prefix, number in (("sick", "A", 1), ("sick", "B", 2), ("well", "C", 1)):
            write_series(tmp_path / "set" / folder, ct, prefix, PatientID=secrets[number], **header)
        write_series(tmp_path / "new", ct, "A", PatientID="other", **header)
        write_series(tmp_path / "new", ct, "B", PatientID=secrets[2], **header)
    structures = pydicom.Dataset()
    structures.update({"SOPClassUID": uid.RTStructureSetStorage, "SOPInstanceUID": "1.2", "PatientName": secrets[0]})
    structures.save_as(tmp_path / "set" / "sick" / "RS.dcm", implicit_vr=True, enforce_file_format=True)
    (tmp_path / "set" / "slide.mrxs").write_bytes(b"\xff\xd8\xff")
    caplog.clear()
    with warnings.catch_warnings(action="error"), caplog.at_level(logging.INFO):
        dataset = read_dataset(tmp_path / "set", volumes="none")
        joined = read_dataset(tmp_path / "new", tmp_path / "set", volumes="none")
    assert [entry.sample.group for entry, _ in dataset.images[::5]] == ["Patient 1", "Patient 2", "Patient 1"]
    assert [entry.sample.group for entry, _ in joined.images[::5]] == ["Patient 3", "Patient 2"]
    assert_array_equal([entry.sample.load().grey for entry, _ in dataset.images[:5]], ct)
    assert "1 DICOM RT Structure Set" in dataset.notes[-1]
    assert "3DHISTECH MRXS" in dataset.notes[-1]
    save_project(Project(images=tuple(entry for entry, _ in dataset.images)), tmp_path / "a.lbpstudio")
    shown = [repr(dataset), (tmp_path / "a.lbpstudio").read_text("utf-8"), caplog.text]
    content = (tmp_path / "set" / "sick" / "A0").read_bytes()
    for length in range(140, len(content), 23):
        (tmp_path / f"{length}.dcm").write_bytes(content[:length])
        with pytest.raises(ValueError, match="DICOM") as refusal:
            read_image(tmp_path / f"{length}.dcm")
        shown += traceback.format_exception(refusal.value)
    assert not [secret for secret in secrets if secret in "".join(shown)]


@pytest.mark.parametrize("elements", [{"Columns": None}, {"Rows": 0}])
def test_a_broken_header_does_not_keep_a_folder_from_opening(tmp_path, ct, elements):
    write_series(tmp_path, ct, ImageOrientationPatient=[0] * 6)
    write_dicom(tmp_path / "broken", ct[0], **elements)
    broken, first, *_ = (
        entry.sample for entry, _ in read_dataset(tmp_path, needs_classes=False, volumes="none").images
    )
    assert first.known_pixel_size == 500
    with pytest.raises(ValueError, match="DICOM file that is damaged"):
        broken.load()


def test_masks_beside_volumes_are_paired(tmp_path, ct):
    for name in ("a", "b"):
        write_nifti(tmp_path / f"{name}.nii.gz", ct)
        write_nifti(tmp_path / f"{name}_mask.nii.gz", np.pad(np.ones((3, 8, 12), np.uint8), [(1,), (2,), (2,)]))
    images = read_dataset(tmp_path, masks=True, needs_classes=False, page=2).images
    assert [entry.sample.load().mask.sum() for entry, _ in images] == [96, 96]


@pytest.mark.parametrize(
    ("name", "cause"), [("a.mrxs", "MRXS"), ("a.vsi", "Olympus VSI"), ("a.oib", "FluoView"), ("a.dm3", "Gatan")]
)
def test_a_format_that_is_not_read_is_named(tmp_path, name, cause):
    Image.new("L", (8, 8)).save(tmp_path / name, {"a.mrxs": "JPEG", "a.vsi": "TIFF"}.get(name, "PCX"))
    with pytest.raises(ValueError, match=cause):
        read_image(tmp_path / name)
    assert cause in read_dataset(tmp_path).problems[0]


def test_a_real_mask_on_a_real_scan():
    folder = data_sets.find("instruments/medical")
    values, geometry = read_volume(folder / "breast1_image.nrrd")
    mask = fit_mask(*read_volume(folder / "breast1_label.nrrd"), geometry)
    assert geometry.spacing == pytest.approx((2100, 664.062, 664.062))
    assert (np.count_nonzero(mask), values[mask != 0].mean()) == (143, pytest.approx(131.12587))
