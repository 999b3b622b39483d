"""Where downloads, builds and baseline solutions are kept."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from platformdirs import user_cache_path


def cache_dir() -> Path:
    """`CLOSURE_CACHE`, or the user's cache folder. Everything in it can be made again."""
    path = Path(os.environ.get("CLOSURE_CACHE") or user_cache_path("closure-gep")).absolute()
    path.mkdir(parents=True, exist_ok=True)
    return path


def made_once(kind: str, key: Iterable[bytes], make: Callable[[Path], None]) -> Path:
    """A folder in the cache, filled by `make` in only one of the processes that ask for it."""
    folder = cache_dir() / f"{kind}-{hashlib.sha256(b''.join(key)).hexdigest()[:16]}"
    if not folder.exists():
        from filelock import FileLock

        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                partial = folder.with_suffix(".partial")
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                make(partial)
                partial.rename(folder)
    return folder
