"""The Classify workspace."""
