"""The kernels, and the code that runs them over an image tile by tile."""
