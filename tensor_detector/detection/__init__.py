"""Ensembles of tensor classifiers, collapsed and applied by FFT."""
