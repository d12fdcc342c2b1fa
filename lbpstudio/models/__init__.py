"""Classifiers, texture maps and their evaluation."""
