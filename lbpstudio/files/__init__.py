"""Folders and the classes that their names spell."""
