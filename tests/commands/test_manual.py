import gzip
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from support.files import grey_images, save_images

PAGE = Path(__file__).parents[2] / "docs" / "pipelines.md"


def test_the_worked_pipelines_run(rng):
    save_images("faces", grey_images(rng))
    Image.fromarray(np.tri(10, 12, dtype=bool)).save("mask.png")
    bits = rng.integers(0, 2, (40, 6))
    lines = (f"Real HG{n} {' '.join(map(str, row))}\n" for n, row in enumerate(bits))
    Path("haplotypes.txt.gz").write_bytes(gzip.compress("".join(lines).encode()))
    survey = pd.DataFrame(np.where(bits, "yes", "no"), columns=list("abcdef"))
    survey.mask(np.eye(40, 6, dtype=bool)).to_csv("survey.csv", na_rep="NA")
    np.savez("sets.npz", train=bits[:33], test=bits[33:])

    shapes = []
    for command in "".join(re.findall(r"```sh\n(.*?)```", PAGE.read_text(), re.S)).splitlines():
        result = subprocess.run(["bash", "-o", "pipefail", "-c", command], capture_output=True)
        assert result.returncode == (141 if "| head" in command else 0), result.stderr
        if rows := result.stdout.split(b"\n")[:-1]:
            shapes.append((len(rows), rows[0].count(b",") + 1))
    assert shapes == [(12, 10), (10, 2), (10, 6), (7, 1)]
    assert pd.read_csv("features.csv").shape == (12, 17)
    filled = pd.read_csv("filled.csv", index_col=0)
    assert ((filled == survey) | np.eye(40, 6, dtype=bool)).all(axis=None)
    assert filled.isin(["yes", "no"]).all(axis=None)


@pytest.mark.parametrize("page", ["python.md", "scikit-learn.md"])
def test_the_python_examples_run(page):
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", PAGE.with_name(page).read_text(), re.S)), names)
    assert names["features"].shape[1] == names["model"].info["layers"][1]
