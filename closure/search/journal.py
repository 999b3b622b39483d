"""Append-only files of JSON lines, with a single writer: safe on NFS and Lustre."""

import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from tensors.errors import InputError

Record = dict[str, Any]
MAX_LINE = 1 << 20
FIELDS = {
    "id": int,
    "generation": int,
    "status": str,
    "fitness": int | float | None,
    "candidate": dict,
    "genes": dict,
    "size": int,
    "key": str,
    "scores": dict,
    "solves": int,
}


def read_lines(path: Path) -> Iterator[Record]:
    """Every whole line. A last line with no end is torn, or still being written, and is left out."""
    if not path.exists():
        return
    with path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), b""), 1):
            if len(line) < MAX_LINE and not line.endswith(b"\n"):
                return
            try:
                record = json.loads(line.decode())
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise _damaged(path, number)
            yield record


def read_journal(path: Path) -> Iterator[Record]:
    """The candidates of a campaign, in the order proposed."""
    for number, record in enumerate(read_lines(path)):
        if record.get("id") != number or not all(isinstance(record.get(k, ...), t) for k, t in FIELDS.items()):  # type: ignore[arg-type]
            raise _damaged(path, number + 1)
        yield record


def _damaged(path: Path, line: int) -> InputError:
    return InputError(f"{path} is damaged at line {line}: delete that line and all after it, then resume")


class Appender:
    """Each line reaches the operating system before `append` returns, and the disk within about a second."""

    def __init__(self, path: Path) -> None:
        self.path, self.file, self.synced = path, path.open("a+b", buffering=0), 0.0
        start = self.file.seek(max(0, self.file.seek(0, os.SEEK_END) - MAX_LINE))
        if (end := self.file.read().rfind(b"\n") + 1) or not start:
            self.file.truncate(start + end)  # drops a torn line

    def append(self, record: Record) -> None:
        line = json.dumps(record, separators=(",", ":"), allow_nan=False).encode() + b"\n"
        try:
            while line:
                line = line[self.file.write(line) :]
            if time.monotonic() > self.synced + 1:
                os.fsync(self.file.fileno())
                self.synced = time.monotonic()
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self.file:
            os.fsync(self.file.fileno())
