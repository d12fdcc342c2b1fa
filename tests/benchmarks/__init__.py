"""Timings as ratios to a peer in the same run. Run `python -m tests.benchmarks [NAME]...` on an idle machine."""
