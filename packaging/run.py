"""Set up a private environment in .venv, if that is not done yet, and run the app, the tests or the build in it.

python packaging/run.py app [IMAGE | FOLDER]...
python packaging/run.py test [pytest options]
python packaging/run.py build
python packaging/run.py setup
"""

import ctypes
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
LOCK = ROOT / "packaging" / "requirements.lock"
COMMANDS = {
    "app": ["-m", "lbpstudio"],
    "test": ["-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"],
    "build": [str(ROOT / "packaging" / "build.py")],
    "setup": None,
}

# What Qt's wheels load but do not carry, with the Debian, Fedora and Arch package of each.
LIBRARIES = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl", "libglvnd"),
    "libGL.so.1": ("libgl1", "libglvnd-glx", "libglvnd"),
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb", "libx11"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs", "dbus"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb", "libxcb"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil", "xcb-util-renderutil"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
}
INSTALLERS = {
    "apt-get": "apt-get update && apt-get install -y",
    "dnf": "dnf install -y",
    "pacman": "pacman -S --needed --noconfirm",
}


def is_loadable(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install_system_libraries() -> None:
    missing = [library for library in LIBRARIES if not is_loadable(library)]
    if not missing:
        return
    for column, (tool, installer) in enumerate(INSTALLERS.items()):
        if shutil.which(tool):
            line = f"{installer} {' '.join(sorted({LIBRARIES[library][column] for library in missing}))}"
            break
    else:
        sys.exit(f"Qt needs these libraries. Install them and run this again: {' '.join(missing)}")
    as_root = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if (as_root and not shutil.which("sudo")) or subprocess.call([*as_root, "sh", "-c", line]):
        sys.exit(f"Qt needs system libraries. Run this line, then try again:\n\n  sudo sh -c {shlex.quote(line)}")


def is_made_by_this_python() -> bool:
    if not PYTHON.exists():
        return False
    question = [PYTHON, "-c", "import sys; print(sys.version)"]
    return subprocess.run(question, capture_output=True, text=True).stdout.strip() == sys.version


def install_packages() -> None:
    stamp = ENVIRONMENT / "installed"
    wanted = hashlib.sha256(LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    is_usable = is_made_by_this_python()
    if is_usable and stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {ENVIRONMENT}, for Python {sys.version.split()[0]}. This takes a minute or two, once.")
    sys.stdout.flush()
    if not is_usable:
        venv.create(ENVIRONMENT, clear=True, symlinks=os.name != "nt")
    # The calling Python's pip does the work, since Debian's Python cannot put one into a new environment.
    caller = sys._base_executable if Path(sys.prefix).resolve() == ENVIRONMENT else sys.executable
    pip = [caller, "-m", "pip", "--python", str(PYTHON), "install", "--quiet"]
    for arguments in (["--only-binary", ":all:", "--requirement", str(LOCK)], ["--no-deps", "--editable", str(ROOT)]):
        if subprocess.call(pip + arguments):
            sys.exit("pip could not install the packages; its message is above. README.md lists the systems that work.")
    stamp.write_text(wanted)


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[1] not in COMMANDS:
        sys.exit(__doc__)
    if not (3, 11) <= sys.version_info[:2] <= (3, 15):
        sys.exit(f"LBP Studio's locked packages need Python 3.11 to 3.15, and this is {sys.version.split()[0]}.")
    if sys.platform == "linux":
        install_system_libraries()
    install_packages()
    command = COMMANDS[sys.argv[1]]
    folder = ROOT if sys.argv[1] == "test" else None
    return subprocess.call([str(PYTHON), *command, *sys.argv[2:]], cwd=folder) if command else 0


if __name__ == "__main__":
    sys.exit(main())
