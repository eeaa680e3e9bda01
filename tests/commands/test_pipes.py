"""The streaming commands: early output, constant memory, and input that is too much."""

import bz2
import gzip
import io
import os
import resource
import struct
import subprocess
import sys
import tarfile
import threading
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from bench import PEAK
from support import exact
from support.files import save_model

PIPE = subprocess.PIPE
COMMANDS = ["binarize", "encode", "score", "reconstruct"]
WIDTH = 400
LINE = b",".join([b"0", b"1"] * (WIDTH // 2)) + b"\n"


@pytest.fixture(autouse=True)
def _model(_own_folder, rng):
    save_model([exact.random_machine(rng, WIDTH, 3, 0.1)])


def unfinished(kind, rows=4000):
    """The start of an input that has many more rows to come."""
    file = io.BytesIO()
    if kind == "csv":
        return LINE * rows
    if kind == "gzip":
        packer = zlib.compressobj(0, wbits=31)
        return packer.compress(LINE * rows) + packer.flush(zlib.Z_SYNC_FLUSH)
    if kind == "npy":
        np.save(file, np.zeros((2 * rows, WIDTH), np.uint8))
        return file.getvalue()[: rows * WIDTH]
    Image.new("L", (20, 20)).save(file, "PNG")
    member = tarfile.TarInfo("a.png")
    member.size = file.tell()
    return (member.tobuf() + file.getvalue().ljust(512, b"\0")) * rows


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        *((command, "csv") for command in COMMANDS),
        ("score", "gzip"),
        ("score", "npy"),
        ("binarize", "tar"),
    ],
)
def test_output_starts_before_the_input_ends(command, kind):
    with subprocess.Popen(["rbm", command, "-q"], stdin=PIPE, stdout=PIPE, bufsize=0) as process:
        patience = threading.Timer(60, process.kill)
        patience.start()
        Path("start").write_bytes(unfinished(kind))
        with subprocess.Popen(["cat", "start"], stdout=process.stdin) as writer:
            line = process.stdout.readline()
            patience.cancel()
            writer.kill()
            process.kill()
    assert line.endswith(b"\n")


def peak_megabytes(*command):
    return float(subprocess.check_output([sys.executable, PEAK, *command]))


@pytest.mark.parametrize(
    "command", [*(f"{name} t.csv" for name in COMMANDS), "score a.npy", "score f.npy", "sample"]
)
def test_ten_times_the_rows_take_no_more_memory(command):
    peaks = []
    for rows in (10_000, 100_000):
        Path("t.csv").write_bytes(LINE * rows)
        np.save("a.npy", np.zeros((rows, WIDTH), np.uint8))
        np.save("f.npy", np.zeros((rows, WIDTH), np.uint8, order="F"))
        count = ["--count", str(rows), "--steps", "1"] if command == "sample" else []
        peaks.append(peak_megabytes("rbm", *command.split(), *count, "-q", "-o", os.devnull))
    # The further rows would be 36 MB as bytes.
    assert peaks[1] < peaks[0] + 8


@pytest.mark.parametrize("command", COMMANDS)
def test_a_closed_pipe_is_silent(command):
    Path("t.csv").write_bytes(b"title\n" + LINE * 100_000)
    script = f"rbm {command} t.csv | head -1 >/dev/null; exit ${{PIPESTATUS[0]}}"
    result = subprocess.run(["bash", "-c", script], capture_output=True)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.parametrize("name", ["z.csv", "z.txt"])
def test_output_into_the_folder_that_is_read_is_not_read_back(rbm, name):
    Path("d").mkdir()
    Path("d/a.csv").write_bytes(LINE * 3000)
    with Path("d", name).open("wb") as file:
        rbm("binarize", "d", stdout=file)
    assert Path("d", name).read_bytes() == LINE * 3000


def test_a_pipe_that_was_left_non_blocking_is_read_to_its_end():
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    with subprocess.Popen(["rbm", "score"], stdin=reader, stdout=PIPE) as process:
        os.close(reader)
        with os.fdopen(writer, "wb", buffering=0) as pipe:
            pipe.write(LINE * 300)
            first = process.stdout.readline()
            pipe.write(LINE)
        assert first + process.stdout.read() == first * 301


def png_of(width, height):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n"
        + header
        + chunk(b"IDAT", zlib.compress(bytes(99)))
        + chunk(b"IEND", b"")
    )


def huge_model():
    header = b'{"w":{"dtype":"F32","shape":[100000,100000],"data_offsets":[0,40000000000]}}'
    return struct.pack("<Q", len(header)) + header


def bomb():
    member = tarfile.TarInfo("README")
    member.size = 1 << 32
    return gzip.compress(member.tobuf()) + gzip.compress(bytes(1 << 24)) * 256


BAD_INPUT = {
    "ragged": (lambda: LINE * 3000 + b"0,1\n", "x, line 3001: has 2 cells"),
    "stray": (lambda: LINE * 3000 + b"7" + LINE[1:], "x, line 3001, column 1: found 7"),
    "truncated": (lambda: unfinished("gzip"), "x: is damaged or cut short"),
    "empty": (lambda: b"", "x is empty"),
    "pixels": (lambda: png_of(60_000, 60_000), "x: has over 178,956,970 pixels"),
    "cells": (lambda: b"0," * 6_000_000, "x, line 1: has over 5,000,000 cells"),
    "line": (lambda: bz2.compress(b"0," * (1 << 20)) * 100, "x: has a line of over 64 MiB"),
    "expansion": (bomb, "x: unpacks to over 1 GiB"),
}


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


needs_a_cap = pytest.mark.skipif(sys.platform == "darwin", reason="macOS has no cap on addresses")


@needs_a_cap
@pytest.mark.parametrize("command", ["train", "encode"])
@pytest.mark.parametrize("case", BAD_INPUT)
def test_bad_input_is_one_line_under_a_memory_cap_and_nothing_is_lost(refused, command, case):
    make, message = BAD_INPUT[case]
    Path("x").write_bytes(make())
    Path("out").write_text("precious")
    assert message in refused(command, "x", "--out", "out", "--threads", 2, preexec_fn=capped)
    assert Path("out").read_text() == "precious"
    assert sorted(path.name for path in Path().iterdir()) == ["model.safetensors", "out", "x"]


@needs_a_cap
def test_a_model_that_is_too_large_is_refused(refused):
    Path("huge").write_bytes(huge_model())
    assert "the limit is 16 GiB" in refused("info", "-m", "huge", preexec_fn=capped)
    assert "not a model" in refused("info", "-m", "/dev/zero", preexec_fn=capped)
    line = refused("train", "--layers", "auto,500000", input=LINE, preexec_fn=capped)
    assert "may use 1.1 GB of memory" in line


def test_a_full_disk_is_named_for_the_output_and_for_a_spooled_pipe(refused):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    line = refused("binarize", "-o", "rows.csv", input=LINE * 10, preexec_fn=small_files)
    assert "rows.csv: cannot write" in line
    assert not Path("rows.csv").exists()
    np.savez("a.npz", np.zeros((20_000, WIDTH), np.uint8))
    assert "TMPDIR" in refused("score", input=Path("a.npz").read_bytes(), preexec_fn=small_files)


def test_images_joined_end_to_end_are_not_taken_for_one(refused):
    for format in ("PNG", "JPEG"):
        file = io.BytesIO()
        Image.new("L", (20, 20)).save(file, format)
        assert "tar c" in refused("binarize", input=file.getvalue() * 2)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completion(rbm, shell):
    script = rbm(env=os.environ | {"_RBM_COMPLETE": f"{shell}_source"}).stdout
    assert f"_RBM_COMPLETE={shell}_complete".encode() in script
    asked = {"COMP_WORDS": "rbm score --id", "COMP_CWORD": "--id" if shell == "fish" else "2"}
    offered = rbm(env=os.environ | asked | {"_RBM_COMPLETE": f"{shell}_complete"}).stdout
    assert b"--id-columns" in offered
