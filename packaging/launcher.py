"""The entry point of the packaged app."""

import os
import sys

from platformdirs import user_cache_path

# Compiled kernels are particular to a processor, so none ship, and the app's own folder may be signed or read-only.
cache = user_cache_path("lbpstudio", appauthor=False)
os.environ.setdefault("NUMBA_CACHE_DIR", str(cache / "kernels"))
os.environ["MPLCONFIGDIR"] = str(cache / "fonts")
if sys.stdout is None or sys.stderr is None:  # Windows, with no console
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115

from lbpstudio.cli.main import main  # noqa: E402

main()
