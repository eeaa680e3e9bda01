"""Terminals, pipes and signals."""

import os
import pty
import signal
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from rbmcli._native import instruction_sets
from rbmcli._system import console
from support.files import QUICK, grey_images, save_images

PIPE = subprocess.PIPE
ENDLESS = ("rbm", "train", "faces", "--layers", "auto,50", "--updates", "1000000000")


@pytest.fixture
def model(rbm, rng):
    save_images("faces", grey_images(rng))
    rbm("train", "faces", *QUICK)
    return Path("model.safetensors").read_bytes()


def on_a_terminal(*command, until=None):
    """The status, and what the terminal showed. With `until`, it is interrupted at those words."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    shown = b""
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
                if until and until in shown:
                    process.terminate()
                    until = None
    os.close(ours)
    return process.returncode, shown.decode()


@pytest.mark.usefixtures("model")
def test_a_terminal_gets_images_in_text_and_nothing_binary():
    status, shown = on_a_terminal("rbm", "sample")
    assert status == 0
    assert "▀" in shown or "#" in shown
    for command in (("sample", "--format", "gif"), ("train", "faces", "-o", "-")):
        status, shown = on_a_terminal("rbm", *command)
        assert (status, "to a terminal" in shown) == (2, True)


@pytest.mark.usefixtures("model")
def test_a_terminal_gets_a_bar_with_the_rate():
    assert "machine 1 of 1:" in on_a_terminal(*ENDLESS, until=b"updates/s")[1]


def test_a_log_gets_a_plain_line_now_and_then(monkeypatch, capsys):
    monkeypatch.setattr(console.time, "monotonic", iter(range(100)).__next__)
    with console.Console(quiet=False).progress("work", 100, "steps") as advance:
        for _ in range(25):
            advance(2)
    assert capsys.readouterr().err.splitlines() == [
        "rbm: work: 20 of 100 steps, 2.0 a second, 0:00:40 left",
        "rbm: work: 40 of 100 steps, 2.0 a second, 0:00:30 left",
    ]


@pytest.mark.usefixtures("model")
def test_a_closed_pipe_ends_the_run_silently():
    command = ["rbm", "sample", "--count", "100000000", "--steps", "1", "--quiet"]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE) as process:
        assert process.stdout.readline().count(b",") == 119
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 128 + signal.SIGPIPE


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_training_with_its_status_and_nothing_lost(model, number):
    def default_handling():  # a shell ignores SIGINT in what it runs in the background
        signal.signal(number, signal.SIG_DFL)

    with subprocess.Popen(ENDLESS, stderr=PIPE, preexec_fn=default_handling) as process:
        process.stderr.readline()
        process.send_signal(number)
        assert b"Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == 128 + number
    names = sorted(path.name for path in Path().iterdir())
    assert names == ["faces", "model.safetensors", "model.safetensors.checkpoint"]
    assert Path("model.safetensors").read_bytes() == model


def test_a_silent_pipe_gets_a_note():
    np.save("a.npy", np.eye(2))
    with subprocess.Popen(["rbm", "binarize"], stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
        assert b"waiting for standard input" in process.stderr.readline()
        assert process.communicate(Path("a.npy").read_bytes())[0] == b"1,0\n0,1\n"


def test_given_data_standard_input_is_never_read(rbm):
    np.save("a.npy", np.eye(2))
    with Path("a.npy").open("rb") as file:
        rbm("train", "a.npy", *QUICK, stdin=file)
        assert file.tell() == 0


@pytest.mark.usefixtures("model")
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
@pytest.mark.parametrize("command", ["sample", "info"])
def test_a_full_standard_output_is_a_failure(refused, command):
    with Path("/dev/full").open("wb") as full:
        assert "No space left" in refused(command, "--quiet", stdout=full)


def test_version_names_the_instruction_set(rbm):
    for forced in ("", *instruction_sets()):
        shown = rbm("--version", env=os.environ | {"RBM_SIMD": forced}).stdout.decode()
        assert f"({forced or instruction_sets()[-1]})" in shown


def test_help_does_not_wait_for_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "rbmcli", "train", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--layers" in result.stdout
    assert "numpy" not in result.stderr


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_standard_output_by_name_is_appended_to(rbm, name):
    np.save("a.npy", np.eye(2))
    Path("log").write_text("before\n")
    with Path("log").open("ab") as log:
        rbm("binarize", "a.npy", "--out", name, stdout=log)
    assert Path("log").read_text() == "before\n1,0\n0,1\n"
