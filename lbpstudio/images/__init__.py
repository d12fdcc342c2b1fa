"""Images as the analysis sees them: reading, samples, masks and resampling."""
