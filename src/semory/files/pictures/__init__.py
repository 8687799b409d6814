"""Readers of pictures, and the encoders that turn them into numbers."""
