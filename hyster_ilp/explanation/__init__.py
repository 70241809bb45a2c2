"""Proofs, near misses and sentences."""
