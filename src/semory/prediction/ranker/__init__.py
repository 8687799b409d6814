"""The neural network that scores candidates from their features, and its training."""
