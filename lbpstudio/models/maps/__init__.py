"""Texture maps: a class for every pixel, from a small network over pattern shares pooled at several sizes."""
