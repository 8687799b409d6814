"""The multichannel network (Rushton): spreading activation over a knowledge graph.

Imports run from `network` through `query`, `spreading` and `store` to `notation`.
"""
