"""Where downloads, builds and baseline solutions are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_dir() -> Path:
    """`CLOSURE_CACHE`, or the user's cache folder. Everything in it can be made again."""
    path = Path(os.environ.get("CLOSURE_CACHE") or user_cache_path("closure-gep")).absolute()
    path.mkdir(parents=True, exist_ok=True)
    return path
