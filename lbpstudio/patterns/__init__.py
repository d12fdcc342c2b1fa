"""Descriptors: neighborhoods, variants, mappings and the kernels that run them."""
