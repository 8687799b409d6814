"""Semantic priming and the fan effect, by spreading activation."""
