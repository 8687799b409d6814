"""Connectionist semantic memory: an attractor model and a multichannel network."""

import lazy_loader

from semory._version import __version__ as __version__
from semory.core import forks  # noqa: F401 (It must be watching before any fork.)

# The stub beside this file lists the public names. Each loads when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
