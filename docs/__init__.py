"""The manual, which ships with the app."""
