"""The scale space of an image and the estimate of its dominant scale."""
