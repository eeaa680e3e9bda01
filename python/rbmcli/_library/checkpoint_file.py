"""`OUT.checkpoint`: when it is written, and what becomes of older ones."""

import math
import os
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

from rbmcli._library import checkpoint as checkpoints
from rbmcli._library.checkpoint import Checkpoint
from rbmcli._library.requests import DEFAULT_CHECKPOINT_SECONDS
from rbmcli._parameters.tensor_file import Damaged
from rbmcli._system.errors import RbmError, file_error
from rbmcli._system.output import Output
from rbmcli._system.reporter import Reporter

_LARGEST_SHARE_OF_THE_RUN = 0.01  # unless the interval is given


class CheckpointFile:
    def __init__(self, model_path: str, seconds: float | None) -> None:
        self.output = Output(f"{model_path}.checkpoint", "safetensors")
        self._path = Path(self.output.path)
        self._previous = Path(f"{self._path}.previous")
        self.outputs = [self.output, Output(str(self._previous), "safetensors")]
        self._seconds = seconds
        self._due = math.inf

    def load(self) -> Checkpoint | None:
        try:
            return checkpoints.from_bytes(self._path.read_bytes(), self.output.name)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise file_error(self.output.name, "read", error) from error
        except Damaged as error:
            remedy = "Remove it to start again."
            if self._previous.exists():
                remedy = f"To go on from the one before, move {self._previous} over it."
            raise RbmError(
                f"{self.output.name}: is damaged, or is not a checkpoint. {remedy}"
            ) from error

    def set_aside(self, report: Reporter) -> None:
        if not self._path.exists():
            return
        names = (f"{self._path}{f'.{n}' if n > 1 else ''}.bak" for n in count(1))
        aside = next(name for name in names if not os.path.lexists(name))
        self._path.rename(aside)
        report.warn(
            f"starting anew, so the checkpoint of an earlier run is now {aside}. To go on from a "
            "checkpoint, give --resume."
        )

    def start_clock(self, cost: float = 0) -> None:
        usual = max(DEFAULT_CHECKPOINT_SECONDS, cost / _LARGEST_SHARE_OF_THE_RUN)
        self._due = time.monotonic() + (usual if self._seconds is None else self._seconds)

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, checkpoint: Checkpoint) -> None:
        started = time.monotonic()
        # A second name for the present file takes no room, and outlives its replacement.
        with suppress(OSError):
            self._previous.unlink(missing_ok=True)
            self._previous.hardlink_to(self.output.target)
        self.output.write(checkpoint.to_bytes())
        self.start_clock(time.monotonic() - started)

    def remove(self) -> None:
        for path in (self._previous, self._path):
            with suppress(OSError):
                path.unlink()
