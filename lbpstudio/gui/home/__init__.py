"""The Home workspace."""
