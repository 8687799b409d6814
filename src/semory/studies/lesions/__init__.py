"""Lesion studies: every task under every lesion of many networks."""
