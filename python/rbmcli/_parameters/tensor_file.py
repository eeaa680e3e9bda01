"""Tensors and a JSON record in one safetensors file, with a format version and a checksum.

docs/model-file.md is the specification.
"""

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from rbmcli._system.errors import RbmError

FORMAT_VERSION = 2  # the newest. A file has the lowest that can hold it.
LARGEST_BYTES = 1 << 34
LARGEST_HEADER = 100_000_000  # where safetensors stops

Tensors = Mapping[str, NDArray[Any]]
Record = dict[str, Any]

# The only metadata key: safetensors writes several keys in a random order.
_KEY = "rbm"


class Damaged(RbmError):
    """The bytes are not what was written."""


def encode(tensors: Tensors, record: Record, version: int = 1) -> bytes:
    # safetensors silently saves wrong values for an array that is not contiguous.
    contiguous = {name: np.ascontiguousarray(array) for name, array in tensors.items()}
    versioned = record | {"format_version": version}
    whole = versioned | {"checksum": checksum(contiguous, versioned)}
    return safetensors.numpy.save(contiguous, metadata={_KEY: canonical(whole)})


def recognises(head: bytes) -> bool:
    """Any safetensors file."""
    return head[4:10] == b'\0\0\0\0{"'


def take(read: Callable[[int], bytes], name: str) -> bytes:
    """A file's content, but no more of it than its header accounts for. decode() judges it."""
    length = read(8)
    if not length:
        raise RbmError(f"{name} is empty.")
    size = int.from_bytes(length, "little")
    header = read(size if size <= LARGEST_HEADER else 0)
    try:
        tensors = [entry for key, entry in json.loads(header).items() if key != "__metadata__"]
        size = max((int(entry["data_offsets"][1]) for entry in tensors), default=0)
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        size = 0
    if size > LARGEST_BYTES:
        raise RbmError(
            f"{name}: claims {size / 2**30:,.0f} GiB of tensors, but the limit is "
            f"{LARGEST_BYTES >> 30} GiB."
        )
    return length + header + read(size + 1)


def decode(content: bytes, name: str) -> tuple[Tensors, Record | None]:
    """The tensors, and the record unless the file is from another program."""
    try:
        tensors = safetensors.numpy.load(content)
    except safetensors.SafetensorError as error:
        raise Damaged(f"{name}: is damaged, or is not a model file ({error}).") from error
    except (KeyError, TypeError) as error:
        raise Damaged(f"{name}: holds tensors of type {error}. Save them as float32.") from error

    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    metadata = header.get("__metadata__") or {}
    if _KEY not in metadata and not any('"checksum":' in text for text in metadata.values()):
        return tensors, None
    try:
        record = json.loads(metadata[_KEY])
        check_version(record, name)
        stated = record.pop("checksum")
        matches = stated == checksum(tensors, record)
    except (KeyError, TypeError, ValueError) as error:
        raise Damaged(f"{name}: is damaged: its metadata cannot be read.") from error
    if not matches:
        raise Damaged(
            f"{name}: is damaged: it does not match its checksum. "
            "If you changed it on purpose, save it without metadata."
        )
    return tensors, record


def check_version(record: Record, name: str) -> None:
    version = record.get("format_version") if isinstance(record, dict) else None
    if not isinstance(version, int):
        raise Damaged(f"{name}: is damaged: its metadata cannot be read.")
    if version > FORMAT_VERSION:
        raise RbmError(
            f"{name}: has format version {version}, but this rbm reads only up to "
            f"{FORMAT_VERSION}. Install a newer rbm."
        )


def canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)


def checksum(tensors: Tensors, record: Record) -> str:
    digest = hashlib.sha256(canonical(record).encode())
    for name, array in sorted(tensors.items()):
        digest.update(canonical([name, array.dtype.name, array.shape]).encode())
        digest.update(np.ascontiguousarray(array).data)
    return f"sha256:{digest.hexdigest()}"
