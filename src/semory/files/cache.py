"""Where slow results are kept between runs."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """The folder that `SEMORY_CACHE` names, or else the user's usual one."""
    return Path(os.environ.get("SEMORY_CACHE") or platformdirs.user_cache_dir("semory", False))
