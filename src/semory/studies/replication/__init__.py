"""Both papers' experiments, beside their published figures."""
