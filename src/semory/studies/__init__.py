"""Experiments on either model, and on both together."""
