"""Counts the shipped modules' calls to the allocator, in a process that runs this file."""

import ctypes
import itertools
import json
import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from rbmcli._native import core
from support.driving import machine_of, trainer


@pytest.fixture(scope="module")
def counter(tmp_path_factory):
    if platform.libc_ver()[0] != "glibc":
        pytest.skip("the counter wraps glibc's allocator")
    library = tmp_path_factory.mktemp("counter") / "counter.so"
    source = Path(__file__).with_name("count_allocations.cpp")
    subprocess.run(["c++", "-O1", "-shared", "-fPIC", source, "-o", library], check=True)
    return library


@pytest.mark.usefixtures("every_instruction_set")
def test_an_update_allocates_nothing(counter):
    environment = os.environ | {
        "LD_PRELOAD": str(counter),
        "PYTHONPATH": str(Path(__file__).parents[1]),
    }
    counts = json.loads(subprocess.check_output([sys.executable, __file__], env=environment))
    assert counts.pop("a call that makes a matrix") > 0
    assert len(counts) == 48
    assert counts == dict.fromkeys(counts, 0)


def count_each_kind_of_update():
    total = ctypes.c_long.in_dll(ctypes.CDLL(None), "allocations")

    def during(call, argument):
        before = total.value
        call(argument)
        return total.value - before

    def extra(call, amount):
        """Beyond what the binding itself takes for a call that does nothing."""
        call(0)
        overhead = during(call, 0)
        return during(call, amount) - overhead

    counts = {
        "a call that makes a matrix": extra(
            lambda n: core.uniform_draws(0, core.Purpose.BINARIZE, [], 0, n, 9), 9
        )
    }
    # Large enough for Eigen to pack on the heap if products were not tiled; the batches are uneven.
    levels = np.random.default_rng(0).random((401, 700))
    for method, rows in itertools.product(
        ["PCD", "CD", "TEMPERING", "MEAN_FIELD"], ["bits", "grey", "redrawn"]
    ):
        data = (levels < 0.3).astype(np.uint8) if rows == "bits" else levels
        chains = 9 if method == "TEMPERING" else None
        run = trainer(
            data,
            [300, 70],
            method,
            0,
            updates=8,
            batch=150,
            chains=chains,
            redraw=rows == "redrawn",
        )
        for layer in (0, 1):
            run.unsupervised_train(layer)  # an upper machine is set up with its first update
            count = extra(run.unsupervised_train, 4)
            machine_of(run, f"layers.{layer}")[0][:, 0] = 5  # too coarse for 16 bits
            counts[f"{method}, {rows}, layer {layer}"] = count + extra(run.unsupervised_train, 4)
    labels = np.arange(len(levels)) % 71 - 1
    for tuning, method, grey in itertools.product(["UP_DOWN", "BACKPROP"], ["PCD", "CD"], [0, 1]):
        run = trainer(
            levels if grey else (levels < 0.3).astype(np.uint8),
            [300, 70],
            method,
            0,
            updates=4,
            batch=150,
            labels=labels,
            classes=70,
            label_weight=1,
            tuning=tuning,
            dropout=[0.2] * 3,
        )
        for stage in (1, 2):
            run.begin_stage(stage)
            name = "labels" if stage == 1 else tuning
            counts[f"{name}, {method}, {grey}"] = extra(run.unsupervised_train, 4)
    sites = np.eye(21)[(21 * levels[:, :30]).astype(int)].reshape(len(levels), -1)
    for method, gaussians, has_gaps in itertools.product(
        ["PCD", "CD", "TEMPERING"], [0, 70], [0, 1]
    ):
        data = np.hstack([sites, levels[:, :gaussians]])
        data[: 200 * has_gaps, :21] = np.nan
        run = trainer(
            data if gaussians or has_gaps else np.uint8(data),
            [70],
            method,
            0,
            updates=4,
            batch=150,
            chains=9 if method == "TEMPERING" else None,
            kinds=core.RowKinds([21] * 30, gaussians, has_gaps, np.float32(levels[:, 0])),
        )
        counts[f"sites, {method}, {gaussians}, {has_gaps}"] = extra(run.unsupervised_train, 4)
    return counts


if __name__ == "__main__":
    print(json.dumps(count_each_kind_of_update()))
