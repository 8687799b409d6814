"""Readers of what an attractor model learns: concepts, norms, vectors and familiarity."""
