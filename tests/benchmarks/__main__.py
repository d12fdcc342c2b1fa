"""Each benchmark runs in a process of its own, so that none inherits another's caches or peak memory."""

import subprocess
import sys
from importlib import import_module

import pytest

BENCHMARKS = {
    name.removeprefix("time_"): function
    for module in ("core", "studies", "window", "large", "measure")
    for name, function in vars(import_module(f"tests.benchmarks.{module}")).items()
    if name.startswith("time_")
}

if __name__ == "__main__":
    names = sys.argv[1:] or list(BENCHMARKS)
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"There is no benchmark {unknown.pop()}. Choose from {', '.join(BENCHMARKS)}.")
    if len(names) > 1:
        sys.exit(max(subprocess.call([sys.executable, "-m", "tests.benchmarks", name]) for name in names))
    print(f"\n## {names[0]}: {BENCHMARKS[names[0]].__doc__}", flush=True)
    try:
        BENCHMARKS[names[0]]()
    except pytest.skip.Exception as reason:
        print("skipped:", reason)
