"""Nearest-neighbor classification: distances, the handling of scale, and the vote."""
