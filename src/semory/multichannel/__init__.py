"""The multichannel network (Rushton): activation spreads over facts on separate channels."""

from semory.multichannel.network import Network

__all__ = ["Network"]
