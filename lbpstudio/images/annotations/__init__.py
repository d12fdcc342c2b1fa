"""Regions from ImageJ and QuPath, and regions and maps for QuPath."""

from lbpstudio.images.annotations.objects import Annotation
from lbpstudio.images.annotations.reading import read_regions
from lbpstudio.images.annotations.writing import write_geojson, write_map_geojson

__all__ = ["Annotation", "read_regions", "write_geojson", "write_map_geojson"]
