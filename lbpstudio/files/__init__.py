"""Folders, class lists, the project file and exports."""
