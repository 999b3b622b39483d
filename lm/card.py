"""What a model file says of itself. It is the metadata of a safetensors file, and reading it needs no torch."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from lm.tokens import PLACEHOLDERS, Vocabulary
from tensors.errors import InputError
from tensors.files import check_version

VERSION = 1
KEY = "closure.lm"
MAX_HEADER = 1 << 20
MAX_FILE = 1 << 27
MAX_NAMES = 1000


class Size(NamedTuple):
    """A network's dimensions, and the `batch` size, most `steps` and learning `rate` that train it."""

    width: int
    heads: int
    layers: int
    batch: int
    steps: int
    rate: float


SIZES = {
    "small": Size(64, 4, 2, 16, 1200, 4e-3),
    "paper-uci": Size(32, 8, 8, 128, 4000, 2e-3),
    "paper-cfd": Size(128, 8, 12, 256, 4000, 5e-4),
}


@dataclass(frozen=True)
class Card:
    """`columns` names the columns of a point cloud. A model with none has no encoder."""

    size: Size
    vocabulary: Vocabulary
    columns: tuple[str, ...]
    trained_on: tuple[str, ...]

    def metadata(self) -> dict[str, str]:
        return {KEY: json.dumps({"version": VERSION, **asdict(self)})}

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file:
                length = int.from_bytes(file.read(8), "little")
                header = json.loads(file.read(min(length, MAX_HEADER)))
            content = json.loads(header.pop("__metadata__")[KEY])
            check_version(path, content["version"], VERSION)
            end = 8 + length + max(tensor["data_offsets"][1] for tensor in header.values())
            if not end == path.stat().st_size <= MAX_FILE:
                raise ValueError
            return cls._parse(content)
        except OSError as error:
            raise InputError(f"cannot read the model {path} ({error.strerror}): `closure train` makes one") from None
        except InputError:
            raise
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError):
            raise damaged(path) from None

    @classmethod
    def _parse(cls, content: dict[str, Any]) -> Self:
        size, words = Size(*content["size"]), content["vocabulary"]
        numbers = tuple(sorted(map(float, words["numbers"])))
        whole = all(type(number) is int and number > 0 for number in size[:3])
        if not (whole and size.width <= 256 and size.layers <= 16 and size.width % (2 * size.heads) == 0):
            raise ValueError
        if not (0 < len(numbers) <= PLACEHOLDERS and all(map(math.isfinite, numbers))):
            raise ValueError
        vocabulary = Vocabulary(_names(words["slots"]), _names(words["symbols"]), numbers)
        return cls(size, vocabulary, _names(content["columns"]), _names(content["trained_on"]))


def _names(names: Any) -> tuple[str, ...]:
    if not (isinstance(names, list) and len(names) <= MAX_NAMES and all(isinstance(name, str) for name in names)):
        raise ValueError
    return tuple(names)


def damaged(path: Path) -> InputError:
    return InputError(f"{path} is not a model, or is damaged: name a file that `closure train` wrote")
