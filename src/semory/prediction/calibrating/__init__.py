"""Fit the calibration: hide some facts, see how the ranker scores them, and allow for the rest."""
