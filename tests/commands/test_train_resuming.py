import json
import os
import random
import resource
import shutil
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from interruptions import launched, start, survive, write_rows
from rbmcli._parameters import tensor_file

FILES = Path(__file__).parents[1] / "files"
RUN = ("train", "rows.npy", "--layers", "auto,20,8", "--k", "2", "--out", "m.safetensors")
SHORT = (*RUN, "--updates", "20")
ENDLESS = (*RUN, "--updates", "1000000000")
CHECKPOINT = Path("m.safetensors.checkpoint")


@pytest.fixture(autouse=True)
def _rows(seed):
    write_rows(Path("rows.npy"), seed)


def stopped(*arguments, number=signal.SIGTERM, after=0.05):
    """Gives the seconds that it took to stop."""
    with start(launched(1, *arguments)) as process:
        said = process.stderr.readline()
        time.sleep(after)
        process.send_signal(number)
        sent = time.monotonic()
        said += process.communicate(timeout=60)[1]
    assert process.returncode == 128 + number, said
    return time.monotonic() - sent


def names():
    return sorted(path.name for path in Path().iterdir() if path.name != "rows.npy")


@pytest.mark.skipif(sys.platform != "linux", reason="ranks are found through /proc")
@pytest.mark.parametrize(
    ("method", "updates", "more"),
    [
        ("pcd", 700, ("--valid-fraction", 0.2)),
        ("cd", 1500, ("--binarize", "sample")),
        ("tempering", 100, ()),
        ("mean-field", 1000, ("--valid-fraction", 0.2)),
    ],
)
def test_a_run_that_is_killed_at_random_ends_as_an_undisturbed_one(seed, method, updates, more):
    options = ("rows.npy", "--layers", "auto,14,9", "--method", method, "--updates", updates, *more)
    assert survive(Path(), options, 4, random.Random(f"{seed}{method}"))["kills"] > 0


@pytest.mark.parametrize(
    ("number", "method"),
    [(signal.SIGTERM, "pcd"), (signal.SIGINT, "tempering"), (signal.SIGUSR1, "mean-field")],
)
def test_a_signal_does_not_wait_for_a_long_update(number, method):
    assert stopped(*ENDLESS, "--k", 10**9, "--method", method, number=number) < 2
    assert names() == [CHECKPOINT.name]


@pytest.mark.parametrize("method", ["pcd", "tempering"])
def test_an_update_that_was_cut_off_is_made_again_whole(rbm, method):
    k = {"pcd": 6000, "tempering": 600}[method]
    options = (*RUN, "--layers", "auto,20", "--k", k, "--updates", 4, "--method", method)
    stopped(*options, "--seed", 1, "--threads", 1, after=0.1)
    assert "going on from" in rbm(*options, "--resume").stderr
    assert Path("m.safetensors").read_bytes() == rbm(*options, "--seed", 1, "-o", "-").stdout


def test_a_second_ctrl_c_does_not_wait():
    os.mkfifo("log")
    reader = os.open("log", os.O_RDONLY | os.O_NONBLOCK)
    with start(launched(1, *ENDLESS, "--batch-size", 1200, "--k", 1, "--log", "log")) as process:
        process.stderr.readline()
        writer = os.open("log", os.O_WRONLY | os.O_NONBLOCK)
        for _ in range(2):  # fills the pipe, so that the run is stuck at its next record
            with pytest.raises(BlockingIOError):  # noqa: PT012
                while True:
                    os.write(writer, b"\n")
            time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        time.sleep(0.3)
        assert process.poll() is None
        process.send_signal(signal.SIGINT)
        assert process.wait(5) == 130
    os.close(reader)
    os.close(writer)


def test_resume_starts_a_run_and_then_leaves_it_alone(rbm):
    options = (*SHORT, "--valid-fraction", 0.2, "--resume", "--json", "--log", "log")
    first = rbm(*options)
    written = [path.stat().st_mtime_ns for path in map(Path, names())]
    again = rbm(*options)
    assert "nothing to do" in again.stderr
    assert json.loads(again.stdout) == json.loads(first.stdout)
    assert names() == ["log", "m.safetensors"]
    assert written == [path.stat().st_mtime_ns for path in map(Path, names())]


@pytest.mark.parametrize("finished", [False, True])
def test_another_run_is_refused_and_the_difference_named(rbm, refused, finished):
    run = (*(SHORT if finished else ENDLESS), "--seed", 5, "--lr", 0.01)
    (rbm if finished else stopped)(*run)
    before = {name: Path(name).read_bytes() for name in names()}
    for options, difference in [
        (("--k", 3), "--k is 3, not 2."),
        (("--seed", 6), "--seed is 6, not 5."),
        (("--lr", "auto"), "--lr is 0.019,0.02, not 0.01."),
        (("--layers", "auto,20"), "--layers is 70,20, not 70,20,8"),
        (("--valid", "rows.npy"), "held-out rows"),
        (("rows.npy",), "the data has 2,400 rows, not 1,200."),
    ]:
        assert difference in refused(*run, *options, "--resume")
    np.save("rows.npy", np.load("rows.npy")[::-1])
    assert "other rows, or another order" in refused(*run, "--resume")
    assert before == {name: Path(name).read_bytes() for name in names()}


def test_a_model_may_be_replaced_only_by_the_run_that_set_out_to(rbm, refused):
    rbm(*SHORT)
    stopped(*ENDLESS)
    stopped(*ENDLESS, "--resume")
    Path("m.safetensors").write_bytes(rbm(*SHORT, "--out", "-").stdout)
    assert "m.safetensors: is of another run" in refused(*ENDLESS, "--resume")


def test_without_resume_every_old_checkpoint_is_set_aside(rbm):
    stopped(*ENDLESS)
    first = CHECKPOINT.read_bytes()
    stopped(*ENDLESS)
    assert "warning: starting anew" in rbm(*SHORT).stderr
    assert names() == ["m.safetensors", f"{CHECKPOINT}.2.bak", f"{CHECKPOINT}.bak"]
    assert Path(f"{CHECKPOINT}.bak").read_bytes() == first


def test_a_damaged_checkpoint_is_refused_and_the_one_before_is_there(refused):
    stopped(*ENDLESS)
    good = CHECKPOINT.read_bytes()
    stopped(*ENDLESS, "--resume")
    content = CHECKPOINT.read_bytes()
    for damaged in (b"", content[:-9], content[:-1] + bytes([content[-1] ^ 1])):
        CHECKPOINT.write_bytes(damaged)
        assert f"move {CHECKPOINT}.previous over it" in refused(*ENDLESS, "--resume")
        assert CHECKPOINT.read_bytes() == damaged
    assert Path(f"{CHECKPOINT}.previous").read_bytes() == good


def test_a_full_disk_leaves_the_last_checkpoint_and_model(rbm):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    rbm(*SHORT)
    stopped(*ENDLESS)
    before = {name: Path(name).read_bytes() for name in names()}
    failed = rbm(*ENDLESS, "--resume", "--checkpoint-every", 0, status=1, preexec_fn=small_disk)
    assert failed.stderr.splitlines()[-1].startswith(f"rbm: {CHECKPOINT}: cannot write")
    assert before == {name: Path(name).read_bytes() for name in before}
    assert not list(Path().glob(".rbm*"))


def test_two_live_runs_cannot_share_an_output_and_a_dead_one_blocks_nothing(rbm, refused):
    with start(launched(1, *ENDLESS, "--threads", 1)) as process:
        try:
            process.stderr.readline()
            Path("link").symlink_to("m.safetensors")
            line = refused(*SHORT, "--out", "link")
        finally:
            process.kill()
    assert f"another run is writing it (process {process.pid} " in line
    rbm(*SHORT)
    assert names() == ["link", "m.safetensors"]


@pytest.mark.parametrize("valid", [("--valid-fraction", 0.2), ("--valid", "held.npy")])
def test_held_out_grey_levels_are_the_same_on_every_instruction_set(rbm, rng, monkeypatch, valid):
    for name in ("rows.npy", "held.npy"):
        np.save(name, rng.random((50, 70)))
    options = (*SHORT, *valid, "--binarize", "sample", "--resume")
    rbm(*options)
    monkeypatch.setenv("RBM_SIMD", "baseline")
    assert "nothing to do" in rbm(*options).stderr


def test_a_checkpoint_opens_as_the_model_so_far(rbm):
    stopped(*ENDLESS, "--valid-fraction", 0.2)
    assert json.loads(rbm("info", "-m", CHECKPOINT, "--json").stdout)["layers"] == [70, 20]


def test_a_copy_of_the_checkpoint_is_not_taken_for_the_finished_model(refused):
    run = (*ENDLESS, "--layers", "auto,5", "--valid-fraction", 0.2, "--resume")
    stopped(*run)
    shutil.copy(CHECKPOINT, "m.safetensors")
    stopped(*run)
    CHECKPOINT.unlink()
    assert "it is not finished" in refused(*run)


def test_a_closed_pipe_leaves_a_checkpoint():
    with start(launched(1, *ENDLESS, "--log", "-")) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait(30) == 128 + signal.SIGPIPE
    assert names() == [CHECKPOINT.name]


def test_what_resume_cannot_go_with(refused):
    assert "must be a file" in refused(*SHORT, "--out", "-", "--resume", status=2)
    assert "no data" in refused("train", "--resume", status=2)


def test_a_saved_checkpoint_of_format_2_goes_on(rbm):
    """It was stopped in up-down, with labels, missing cells and every kind of unit."""
    shutil.copy(FILES / "checkpoint-1-format-2.safetensors", CHECKPOINT)
    options = "--units mixed --label-column kind --layers auto,3,2 --updates 20 --k 1 --chains 4"
    options += " --fine-tune up-down --fine-tune-epochs 20000 --out m.safetensors --resume"
    saved = load_file(CHECKPOINT)
    result = rbm("train", FILES / "mixed.csv", *options.split())
    assert "after 1,088 updates of fine-tuning" in result.stderr
    for name in ("layers.0.weights", "layers.0.precisions"):
        assert (load_file("m.safetensors")[name] == saved[name]).all()


class TestAFileOfVersion1:
    """It was stopped in the second machine, on avx2, after validation had looked at that."""

    OPTIONS = ("train", "eye.npy", "--layers", "6,3,2", "--method", "tempering", "--chains", "2")
    OPTIONS += ("--updates", "40", "--valid-fraction", "0.25", "--out", "m.safetensors")

    @pytest.fixture(autouse=True)
    def _files(self):
        np.save("eye.npy", np.tile(np.eye(6), (2, 1)))
        shutil.copy(FILES / "checkpoint-1.safetensors", CHECKPOINT)

    def test_goes_on_whole_on_another_instruction_set(self, rbm, monkeypatch):
        monkeypatch.setenv("RBM_SIMD", "baseline")
        saved = load_file(CHECKPOINT)
        result = rbm(*self.OPTIONS, "--resume", "--log", "log", "--json")
        assert "after 20 updates of machine 2" in result.stderr
        assert "instruction set was avx2 and is now baseline" in result.stderr
        assert json.loads(result.stdout)["seed"] == 7
        model = load_file("m.safetensors")
        assert (model["layers.0.weights"] == saved["layers.0.weights"]).all()
        records = map(json.loads, Path("log").read_text().splitlines())
        assert [(r["layer"], r["update"]) for r in records] == [
            (layer, update) for layer in (0, 1) for update in range(1, 41)
        ]

    def test_keeps_an_auto_value_whose_rule_has_changed(self, rbm):
        tensors, record = tensor_file.decode(CHECKPOINT.read_bytes(), "")
        record["recipe"]["lr"] = [0.0123, 0.0045]
        CHECKPOINT.write_bytes(tensor_file.encode(tensors, record))
        report = json.loads(rbm(*self.OPTIONS, "--resume", "--json").stdout)
        assert report["recipe"]["lr"] == [0.0123, 0.0045]

    def test_is_refused_by_name_once_it_is_newer(self, refused):
        tensors, record = tensor_file.decode(CHECKPOINT.read_bytes(), "")
        record["checkpoint"]["version"] = 2
        CHECKPOINT.write_bytes(tensor_file.encode(tensors, record))
        assert "checkpoint of version 2" in refused(*self.OPTIONS, "--resume")
