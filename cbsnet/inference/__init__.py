"""Trained networks applied to whole photos."""
