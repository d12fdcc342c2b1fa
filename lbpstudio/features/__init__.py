"""What turns an image into a row of numbers: the `Extractor` protocol and sums."""
