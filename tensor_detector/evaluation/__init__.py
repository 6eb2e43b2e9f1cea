"""Accuracy measures, their pictures, and regression baselines."""
