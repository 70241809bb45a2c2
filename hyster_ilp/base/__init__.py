"""Errors, files, progress, limits and the executor."""
