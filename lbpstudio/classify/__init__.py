"""Distances between histograms and nearest-neighbor classification."""
