"""Spreading activation: the paper's rule, short-term memory and time courses."""
