"""Tracks, and ensembles of local subspaces over their views."""
