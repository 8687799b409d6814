"""Spreading activation over a knowledge graph.

`propagation` is the paper's, on many channels, and `time_course` is spreadr's, on one. Each has its
kernel beside it. Both kernels move activation through `frontier`, in a graph's `workspace`.
"""
