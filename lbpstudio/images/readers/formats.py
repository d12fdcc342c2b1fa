"""The table of formats. A file's first bytes tell its format. Its name only tells what to look at in a folder."""

import re
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lbpstudio.images.pages import Unsuitable
from lbpstudio.images.readers import dicom_headers
from lbpstudio.images.readers.bmp import open_bmp
from lbpstudio.images.readers.czi import open_czi
from lbpstudio.images.readers.dicom import open_dicom
from lbpstudio.images.readers.lif import open_lif
from lbpstudio.images.readers.nd2 import open_nd2
from lbpstudio.images.readers.nifti import GZIP, open_nifti
from lbpstudio.images.readers.npy import open_npy
from lbpstudio.images.readers.nrrd import open_nrrd
from lbpstudio.images.readers.pillow import open_with_pillow
from lbpstudio.images.readers.pnm import open_pnm
from lbpstudio.images.readers.tiff import open_tiff
from lbpstudio.images.source import ImageSource


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    signature: bytes  # a regular expression
    reader: Callable[[Path, int | None, bytes], AbstractContextManager[ImageSource]]
    is_microscopy: bool = False  # it may have a pixel size, named channels and tiles
    is_medical: bool = False  # it may have a position in a patient, and that patient's name


_TIFF_SUFFIXES = (".tif", ".tiff", ".btf", ".tf8", ".lsm", ".stk", ".svs", ".ndpi", ".scn", ".qptiff")
DICOM = Format("DICOM", dicom_headers.SUFFIXES, dicom_headers.SIGNATURE, open_dicom, is_medical=True)
_NIFTI = Format("NIfTI", (".nii", ".nii.gz"), rb".{344}n\+1\0|.{4}n\+2\0", open_nifti, is_medical=True)
# DICOM is first, since its preamble may hold anything, and is often a TIFF header.
FORMATS = (
    DICOM,
    Format("PNG", (".png",), rb"\x89PNG", partial(open_with_pillow, "Png")),
    Format("JPEG", (".jpg", ".jpeg"), rb"\xff\xd8\xff", partial(open_with_pillow, "Jpeg")),
    Format("TIFF", _TIFF_SUFFIXES, rb"II[*+]\0|MM\0[*+]", open_tiff, is_microscopy=True),
    Format("BMP", (".bmp",), rb"BM", open_bmp),
    Format("PNM", (".pgm", ".ppm", ".pnm"), rb"P[2356]\s", open_pnm),
    Format("PNM", (".pbm",), rb"P[14f]\s", partial(open_with_pillow, "Ppm")),
    Format("WebP", (".webp",), rb"RIFF....WEBP", partial(open_with_pillow, "WebP")),
    Format("GIF", (".gif",), rb"GIF8[79]a", partial(open_with_pillow, "Gif")),
    Format("Sun raster", (".ras",), rb"\x59\xa6\x6a\x95", partial(open_with_pillow, "Sun")),
    Format("NPY", (".npy",), rb"\x93NUMPY", open_npy),
    Format("CZI", (".czi",), rb"ZISRAWFILE", open_czi, is_microscopy=True),
    # The first ND2 files were JPEG 2000 containers.
    Format("ND2", (".nd2",), rb"\xda\xce\xbe\x0a|\0\0\0\x0cjP  ", open_nd2, is_microscopy=True),
    Format("LIF", (".lif",), rb"\x70\0\0\0....\x2a", open_lif, is_microscopy=True),
    _NIFTI,
    Format("NRRD", (".nrrd", ".nhdr"), rb"NRRD000", open_nrrd, is_medical=True),
)
IMAGE_SUFFIXES = tuple(suffix for kind in FORMATS for suffix in kind.suffixes)
_SUFFIX = re.compile(f"({'|'.join(map(re.escape, IMAGE_SUFFIXES))})$", re.IGNORECASE)
_SIGNATURES = [(re.compile(kind.signature, re.DOTALL), kind) for kind in FORMATS]
_MICROSCOPY_SUFFIXES = tuple(suffix for kind in FORMATS if kind.is_microscopy for suffix in kind.suffixes)
_MEDICAL_SUFFIXES = tuple(suffix for kind in FORMATS if kind.is_medical for suffix in kind.suffixes)

# Formats that are not read: by suffix, the name and the format to convert it to.
UNREAD = {
    suffix: (name, remedy)
    for remedy, names in {
        "OME-TIFF": {
            ".mrxs": "3DHISTECH MRXS",
            ".vsi .ets": "Olympus VSI",
            ".oib .oif .oir": "Olympus FluoView",
            ".vms .vmu": "Hamamatsu VMS",
            ".isyntax .i2syntax": "Philips iSyntax",
            ".bif": "Ventana BIF",
            ".kfb": "KFBIO KFB",
            ".zvi": "Zeiss ZVI",
            ".lei .xlef .lof": "Leica LEI or XLEF",
            ".ims": "Imaris",
            ".dv": "DeltaVision",
            ".dm3 .dm4": "Gatan DigitalMicrograph",
            ".emd .ser": "Velox or TIA",
            ".mrc": "MRC",
            ".h5 .hdf5": "HDF5",
        },
        "NIfTI (.nii)": {".mha .mhd": "MetaImage", ".mgz .mgh": "FreeSurfer", ".mnc": "MINC", ".hdr": "Analyze"},
        "TIFF or PNG": {
            ".jp2 .j2k .jpx .jpf": "JPEG 2000",
            ".heic .heif .avif": "HEIF",
            ".psd": "Photoshop",
            ".cr2 .cr3 .nef .arw .dng": "camera raw",
        },
    }.items()
    for suffixes, name in names.items()
    for suffix in suffixes.split()
}
# These begin like a format that is read, but that part is only a preview or is not put together.
_LOOKALIKES = (".mrxs", ".vsi", ".bif", ".lof", ".jp2", ".jpx", ".jpf", ".cr2", ".nef", ".arw", ".dng")


def identify(path: Path, start: bytes) -> Format:
    if not start:
        raise Unsuitable("the file is empty.")
    kind = next((kind for signature, kind in _SIGNATURES if signature.match(start)), None)
    if start.startswith(GZIP):
        with suppress(zlib.error):
            header = zlib.decompressobj(wbits=31).decompress(start, 348)
            kind = _NIFTI if re.match(_NIFTI.signature, header, re.DOTALL) else None
    name = path.name.lower()
    if kind and not name.endswith(_LOOKALIKES):
        return kind
    if unread := UNREAD.get(path.suffix.lower()):
        raise Unsuitable("its format, {}, is not supported. Convert it to {}.".format(*unread))
    cause = f"it is not a {', '.join(dict.fromkeys(kind.name for kind in FORMATS[1:]))} or {DICOM.name} image."
    if named := next((kind for kind in FORMATS if name.endswith(kind.suffixes)), None):
        cause += f" Its name is that of the {named.name} format, so its start may be damaged."
    raise Unsuitable(cause)


def may_be_from_microscope(path: Path) -> bool:
    return path.name.lower().endswith(_MICROSCOPY_SUFFIXES)


def is_scan(path: Path) -> bool:
    """Whether it is a DICOM, NIfTI or NRRD file, or a folder, which can only be a DICOM series."""
    if (name := path.name.lower()).endswith(IMAGE_SUFFIXES):
        return name.endswith(_MEDICAL_SUFFIXES)
    return dicom_headers.is_dicom(path) or path.is_dir()


def may_be_calibrated(path: Path) -> bool:
    """Other files are not opened just to look for a pixel size."""
    return may_be_from_microscope(path) or is_scan(path)


def image_stem(name: str) -> str:
    """A file's name without its image suffix, which may be double or missing."""
    return _SUFFIX.sub("", name)
