# PyInstaller's recipe, for Linux, Windows and macOS. Run it through `python packaging/run.py build`.
import re
import sys
from pathlib import Path

import imagecodecs
from PyInstaller.utils.hooks import collect_data_files

from lbpstudio import __version__

ROOT = Path(SPECPATH).parent
ICON = str(ROOT / "build" / "icon.png")

# lbpstudio imports its public names on first use, where PyInstaller cannot see it, so every module is collected.
MODULES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts): file
    for file in (ROOT / "lbpstudio").rglob("[!_]*.py")
}
# imagecodecs loads its codecs by name too. Their modules differ between its versions, so we import each and look.
CODECS = [
    *("bmp", "ccittfax3", "deflate", "jpeg2k", "jpeg8", "jpegls", "jpegxr", "lerc", "ljpeg", "lzma", "lzw", "png"),
    *("tiff", "webp", "zlib", "zstd"),
]
for codec in CODECS:
    if not getattr(imagecodecs, codec.upper()).available:
        sys.exit(f"imagecodecs has no {codec} codec.")
CODEC_MODULES = [name for name in sys.modules if name.startswith("imagecodecs.")]
# Parts of Qt and Pillow that nothing here loads.
UNUSED = re.compile(
    r"Qt6?(Qml|Quick|Pdf|VirtualKeyboard|Network|EglF|WlShell)|PySide6/(Qt/)?translations|opengl32sw"
    r"|plugins/(egldeviceintegrations|generic|tls|networkinformation|platformthemes/libqgtk)"
    r"|plugins/platforms/libq(eglfs|linuxfb|minimal|vnc|vkkhr)|libq(pdf|tuiotouch|tvirtualkeyboard)"
    r"|mpl-data/(sample_data|fonts/(afm|pdfcorefonts)|images)|pyqtgraph/(examples|icons)|_avif|libavif"
)

analysis = Analysis(
    [str(ROOT / "packaging" / "launcher.py")],
    pathex=[str(ROOT)],
    datas=[
        *((str(ROOT / folder), f"lbpstudio/{folder}") for folder in ("resources", "docs")),
        *((str(ROOT / "lbpstudio/gui/theme" / files), "lbpstudio/gui/theme") for files in ("*.qss", "*.svg")),
        *collect_data_files("lucide"),
        # From 0.27, scikit-image reads these stubs on import, and PyInstaller's hooks do not know them.
        *collect_data_files("_skimage2", includes=["**/__init__.pyi"]),
    ],
    hiddenimports=[
        "czifile.czifile",
        "lucide",
        *MODULES,
        *CODEC_MODULES,
        "matplotlib.backends.backend_agg",
        "matplotlib.backends.backend_svg",
        "skimage.color.colorconv",
    ],
    hooksconfig={"matplotlib": {"backends": ["Agg", "SVG"]}},
    excludes=[
        *("dask", "distributed", "hypothesis", "mypy", "pytest", "setuptools", "tkinter", "tornado", "yaml", "psutil"),
        # nd2 needs these only to convert to other libraries' types.
        *("ome_types", "resource_backed_dask_array", "xsdata", "zarr", "fsspec"),
        *("babel", "certifi", "docutils", "numpydoc", "requests", "sphinx", "urllib3"),
        *("imageio", "networkx", "pydantic.mypy", "readline", "pydoc_data", "PIL.ImageCms", "PIL.ImageTk", "lbpstudio.resources", "lbpstudio.docs"),
        *(f"skimage.{name}" for name in ("data", "draw", "feature", "filters", "io", "measure", "morphology", "transform")),
    ],
    # numba keys its cache on a kernel's source file, which must therefore exist.
    module_collection_mode={name: "py" for name, file in MODULES.items() if "@kernel" in file.read_text("utf-8")},
)
binaries, datas = (
    [entry for entry in entries if not UNUSED.search(Path(entry[0]).as_posix()) and "__pycache__" not in entry[0]]
    for entries in (analysis.binaries, analysis.datas)
)
modules = PYZ(analysis.pure)


def program(name, console):
    icon = None if sys.platform == "linux" else ICON
    return EXE(modules, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon)


# On Windows and macOS one program opens the window with no console, and the other is the command line.
programs = [] if sys.platform == "linux" else [program("LBP Studio", console=False)]
folder = COLLECT(*programs, program("lbpstudio", console=True), binaries, datas, name="lbpstudio")
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="LBP Studio.app",
        icon=ICON,
        bundle_identifier="org.lbpstudio.app",
        version=__version__,
        info_plist={"CFBundleExecutable": "LBP Studio", "LSBackgroundOnly": False, "NSHighResolutionCapable": True},
    )
