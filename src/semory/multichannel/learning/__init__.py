"""Learned strengths (section 5.2): answers to questions whose facts are missing."""

from semory.multichannel.learning.strengths import Strengths

__all__ = ["Strengths"]
