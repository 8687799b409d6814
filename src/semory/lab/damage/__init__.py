"""The Damage page: one picture on its way through a lesioned attractor model."""
