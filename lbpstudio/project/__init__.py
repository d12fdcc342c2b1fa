"""Data sets and projects: folders, class lists, lessons and the project file."""
