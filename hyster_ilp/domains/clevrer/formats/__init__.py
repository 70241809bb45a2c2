"""CLEVRER's files."""
