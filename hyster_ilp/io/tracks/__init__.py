"""A module for each format of tracks."""
