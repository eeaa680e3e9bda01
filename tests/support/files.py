"""Small inputs and outputs of the commands."""

import io
import json
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

QUICK = ("--layers", "auto,6,4", "--updates", "5")


def save_model(machines, path="model.safetensors", metadata=None):
    """Bare tensors, as another program would write them."""
    parts = ("weights", "visible_bias", "hidden_bias")
    tensors = {
        f"layers.{layer}.{part}": np.ascontiguousarray(values)
        for layer, machine in enumerate(machines)
        for part, values in zip(parts, machine, strict=True)
    }
    save_file(tensors, path, metadata)


def save_images(folder, images):
    Path(folder).mkdir(exist_ok=True, parents=True)
    for number, image in enumerate(images):
        Image.fromarray(image).save(Path(folder, f"{number}.png"))


def grey_images(rng, count=12, height=10, width=12):
    return rng.integers(0, 256, (count, height, width), dtype=np.uint8)


def rows_of(result):
    return np.loadtxt(io.BytesIO(result.stdout), delimiter=",", ndmin=2)


def record_of(path="model.safetensors"):
    with safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["rbm"])


def report_of(result):
    return json.loads(result.stdout)


def machines_of(path="model.safetensors"):
    tensors = load_file(path)
    parts = ("weights", "visible_bias", "hidden_bias")
    depth = sum(name.endswith(".hidden_bias") for name in tensors)
    return [tuple(tensors[f"layers.{layer}.{part}"] for part in parts) for layer in range(depth)]
