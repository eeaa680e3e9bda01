"""Where results go. A file is written whole or not at all."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

from rbmcli._system.errors import RbmError, UsageError, file_error
from rbmcli._system.reporter import Reporter

_SAME_FORMATS = dict.fromkeys(("fa", "faa", "fna", "fas"), "fasta") | {"hdf5": "h5"}


@dataclass(frozen=True)
class Output:
    path: str  # "-" is standard output
    format: str
    keep_backup: bool = False
    option: str = "--out"  # that named it

    @classmethod
    def choose(
        cls, path: str, format: str | None, formats: tuple[str, ...], option: str = "--out"
    ) -> "Output":
        """The format is the one asked for, else the extension's, else the first of `formats`."""
        chosen = format or Path(path).suffix[1:].lower() or formats[0]
        chosen = _SAME_FORMATS.get(chosen, chosen)
        if chosen not in formats:
            raise UsageError(
                f"{path}: cannot write .{chosen} here. End the name in "
                f"{', '.join('.' + known for known in formats)}"
                f"{', or give --format' if option in ('--out', 'OUT') else ''}."
            )
        return cls(path, chosen, option=option)

    @property
    def name(self) -> str:
        return "standard output" if self.path == "-" else self.path

    @property
    def target(self) -> Path:
        """The file that is replaced: a link is written through."""
        return Path(os.path.realpath(self.path))

    @property
    def is_terminal(self) -> bool:
        return self.path == "-" and os.isatty(1)

    def check(self, inputs: Sequence[str]) -> None:
        """Refuses, before the work starts, an output that cannot be written or is an input."""
        if self.is_terminal and self.format not in ("csv", "jsonl", "json", "fasta"):
            raise UsageError(
                f"will not write {self.format} to a terminal. Redirect it, or give "
                f"{self.option} FILE."
            )
        with self._naming_errors():
            self._check_distinct(inputs)
            if self.is_stream():
                return
            target = self.target
            if target.is_dir() or self.path.endswith("/"):
                raise RbmError(f"{self.name}: is a folder. Give {self.option} the name of a file.")
            if target.exists() and not os.access(target, os.W_OK):
                raise RbmError(f"{self.name}: cannot write: the file is read-only.")
            with _temporary_beside(target):
                pass
            if self.keep_backup and target.exists():
                Output(f"{self.path}.bak", self.format).check(inputs)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with self._naming_errors():
            if self.is_stream():
                with self._in_place() as stream:
                    yield stream
                return
            target = self.target
            with _replacing(target) as stream:
                yield stream
                stream.flush()
                if self.keep_backup and target.exists():
                    with target.open("rb") as old, _replacing(Path(f"{self.path}.bak")) as backup:
                        shutil.copyfileobj(old, backup)

    @contextmanager
    def growing(self, earlier: Iterable[bytes]) -> Iterator[Callable[[bytes], None]]:
        """For a log, which is read while it is written. Gives a way to add whole lines.

        A file starts as the `earlier` ones; a stream has had them.
        """

        def add(lines: bytes) -> None:
            with self._naming_errors():
                stream.write(lines)
                stream.flush()

        if not self.is_stream():
            with self.open() as file:
                file.writelines(earlier)
        with self._naming_errors():
            stream = self._in_place()
        try:
            yield add
        finally:
            with suppress(OSError):  # each addition was flushed, or has failed already
                stream.close()

    def write(self, content: bytes) -> None:
        with self.open() as stream:
            stream.write(content)

    def remove_leftovers(self) -> None:
        """Those of a write that was killed. Call it only under a lock."""
        for target in (self.target, Path(f"{self.path}.bak")):
            with suppress(OSError):
                for path in target.parent.glob(hidden_beside(target, "-*.part").name):
                    path.unlink()

    def announce(self, report: Reporter) -> None:
        """Says that a file was written; standard output speaks for itself."""
        if self.path not in ("-", os.devnull):
            report.note(f"wrote {self.name}")

    def _in_place(self) -> BinaryIO:
        where, mode = (1, "wb") if self.path == "-" else (self.path, "ab")
        return cast(BinaryIO, open(where, mode, closefd=self.path != "-"))

    def is_stream(self) -> bool:
        """Devices and pipes are written in place: a rename would replace the device itself."""
        path = Path(self.path)
        if self.path == "-" or self.path.startswith(("/dev/fd/", "/dev/std")):
            return True
        return path.exists() and not path.is_file() and not path.is_dir()

    def _check_distinct(self, inputs: Iterable[str]) -> None:
        own = Path("/dev/stdout" if self.path == "-" else self.path)
        if not own.is_file():
            return
        for name in inputs:
            other = Path("/dev/stdin" if name == "-" else name)
            if other.exists() and own.samefile(other):
                raise RbmError(f"{self.name}: is also an input. Give {self.option} another name.")

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            raise file_error(self.name, "write", error) from error


def check_all(outputs: Iterable[Output | None], inputs: Sequence[str]) -> None:
    """Checks each output that is wanted, and that no two are one file."""
    taken: dict[str, Output] = {}
    for output in filter(None, outputs):
        output.check(inputs)
        if output.keep_backup:
            taken[os.path.realpath(f"{output.path}.bak")] = output
        place = output.path if output.path == "-" else os.path.realpath(output.path)
        if (other := taken.setdefault(place, output)) is not output and place != os.devnull:
            raise UsageError(f"{other.option} and {output.option} cannot share {output.name}.")


def hidden_beside(target: Path, ending: str) -> Path:
    """A name that belongs to the target, and is short whatever its own is."""
    tag = hashlib.sha256(os.fsencode(target.name)).hexdigest()[:12]
    return target.with_name(f".rbm-{tag}{ending}")


@contextmanager
def _temporary_beside(target: Path) -> Iterator[tuple[Path, BinaryIO]]:
    # Not tempfile, whose files are private: this one gets the umask's permissions.
    path = hidden_beside(target, f"-{secrets.token_hex(6)}.part")
    try:
        with path.open("x+b") as stream:
            yield path, stream
    finally:
        with suppress(OSError):
            path.unlink()


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    with _temporary_beside(target) as (path, stream):
        yield stream
        stream.flush()
        os.fsync(stream.fileno())
        stream.close()  # NFS may report a full disk as late as this
        path.replace(target)
    with suppress(OSError):  # not every file system syncs folders
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
