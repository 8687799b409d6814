"""Looking around a network: its relations, a node and its like, and the chains between two."""
