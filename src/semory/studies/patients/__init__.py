"""Fit a lesion to each patient's naming responses."""
