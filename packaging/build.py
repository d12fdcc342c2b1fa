"""Build the self-contained app, and an archive of it, in dist/."""

import os
import platform
import re
import shutil
import subprocess
import sys
from collections import Counter
from importlib import metadata
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QGuiApplication, QImageReader

from lbpstudio import __version__

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
ICON = ROOT / "resources" / "icons" / "lbpstudio.svg"
APP = ROOT / "dist" / "lbpstudio"
LIMIT_MB = 600


def draw_icon():
    application = QGuiApplication(["build", "-platform", "offscreen"])
    reader = QImageReader(str(ICON))
    reader.setScaledSize(QSize(512, 512))
    if not reader.read().save(str(ROOT / "build" / "icon.png")):
        sys.exit(f"Cannot draw {ICON}.")
    application.shutdown()


def bundled_files():
    """Where each file of the app came from, as PyInstaller recorded it."""
    tables = (ROOT / "build" / "lbpstudio").glob("[CP][OY][LZ]*.toc")
    return {
        Path(name)
        for table in tables
        for name in re.findall(r"'([^']{8,})'", table.read_text("utf-8").replace("\\\\", "\\"))
    }


def notices():
    """The licence of every Python package in the app, and on Debian of every system library."""
    sources = bundled_files()
    parts = [(ROOT / "LICENSE").read_text("utf-8"), (ROOT / "resources" / "samples" / "CREDITS.md").read_text("utf-8")]
    parts.append(f"Python {platform.python_version()}: PSF licence, https://docs.python.org/3/license.html")
    parts.append(
        "Qt and PySide6 are used under the GNU LGPL 3, as shared libraries that you may replace. "
        "Their source is at https://code.qt.io, and the licence at https://www.gnu.org/licenses/lgpl-3.0.html"
    )
    for package in sorted(metadata.distributions(), key=lambda package: package.name.lower()):
        files = package.files or []
        if package.name != "lbpstudio" and any(Path(file.locate()) in sources for file in files):
            texts = [
                file
                for file in files
                if re.search(r"licen[cs]e|copying|notice", str(file), re.I) and file.suffix not in (".py", ".pyc")
            ]
            named = package.metadata.get("License-Expression") or package.metadata.get("License", "")
            parts.append(
                "\n\n".join(
                    [
                        f"{package.name} {package.version}\n{named[:200]}",
                        *(file.read_binary().decode(errors="replace") for file in texts),
                    ]
                )
            )
    if shutil.which("dpkg"):
        patterns = [
            f"*/{file.name}"
            for file in sources
            if str(file).startswith(("/lib", "/usr/lib")) and (APP / "_internal" / file.name).exists()
        ]
        owners = subprocess.run(["dpkg", "--search", *patterns], capture_output=True, text=True).stdout
        for name in sorted({line.split(":")[0] for line in owners.splitlines()}):
            if (terms := Path("/usr/share/doc", name, "copyright")).exists():
                parts.append(f"{name}\n\n{terms.read_text('utf-8', 'replace')}")
    return f"\n\n{'=' * 100}\n\n".join(parts)


def slim():
    """Drop symbol tables, and the system libraries that only the parts of Qt that we leave out had asked for."""
    libraries = [file for file in (APP / "_internal").rglob("*.so*") if not file.is_symlink() and file.is_file()]
    # The libraries that wheels carry in *.libs have been patched in a way that stripping can break.
    subprocess.check_call(
        ["strip", *(file for file in libraries if file.parent.suffix != ".libs" and "Qt/lib" not in str(file))]
    )
    needs = {
        file: set(re.findall(r"NEEDED\s+(\S+)", subprocess.check_output(["objdump", "-p", file], text=True)))
        for file in libraries
    }
    while True:
        needed = set().union(*needs.values())
        loose = [file for file in needs if file.parent.name == "_internal" and file.name.startswith("lib")]
        unused = [file for file in loose if file.name not in needed and not file.name.startswith("libpython")]
        if not unused:
            return
        for file in unused:
            file.unlink()
            del needs[file]


def report_size():
    sizes = Counter()
    for file in APP.rglob("*"):
        if file.is_file() and not file.is_symlink():
            _, *rest = file.relative_to(APP).parts
            sizes[rest[0].removesuffix(".libs").lower() if len(rest) > 1 else "other"] += file.stat().st_size / 1e6
    print(f"{sizes.total():.0f} MB unpacked:", ", ".join(f"{name} {size:.0f}" for name, size in sizes.most_common(10)))
    if sizes.total() > LIMIT_MB:
        sys.exit(f"That is over the limit of {LIMIT_MB} MB.")


def main():
    (ROOT / "build").mkdir(exist_ok=True)
    draw_icon()
    subprocess.check_call(
        [sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level=WARN", HERE / "lbpstudio.spec"], cwd=ROOT
    )
    if sys.platform == "linux":
        slim()
    name = ROOT / "dist" / f"lbpstudio-{__version__}-{platform.system().lower()}-{platform.machine().lower()}"
    (APP / "THIRD-PARTY-NOTICES.txt").write_text(notices(), "utf-8")
    report_size()
    if sys.platform == "darwin":  # ditto keeps the bundle's links and signature
        folder = ROOT / "build" / "LBP Studio"
        subprocess.check_call(["ditto", APP.with_name("LBP Studio.app"), folder / "LBP Studio.app"])
        shutil.copy(APP / "THIRD-PARTY-NOTICES.txt", folder)
        subprocess.check_call(["ditto", "-c", "-k", "--keepParent", folder, f"{name}.zip"])
        return
    if os.name != "nt":
        for file in (ICON, HERE / "lbpstudio.desktop", HERE / "add-to-menu.sh"):
            shutil.copy(file, APP)
    print(shutil.make_archive(str(name), "zip" if os.name == "nt" else "gztar", APP.parent, APP.name))


if __name__ == "__main__":
    main()
