"""rbmcli.Model and rbmcli.load"""

import json
import os
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rbmcli._api.calls import Data, Path, choice, number, running, source, whole, whole_or_none
from rbmcli._data import variable_text
from rbmcli._data.converting import Rows, to_rows
from rbmcli._data.request import ReadingRequest
from rbmcli._data.sources import Sources
from rbmcli._data.variable_coding import from_units
from rbmcli._data.writers import NamedRows, Style, as_array
from rbmcli._library import conversion
from rbmcli._library import model as models
from rbmcli._library.description import as_record
from rbmcli._library.encoding_job import encoded, scored
from rbmcli._library.evaluation_job import evaluate_rows
from rbmcli._library.requests import (
    DEFAULT_COUNT,
    PARTITION_METHODS,
    SAMPLERS,
    PartitionRequest,
    SamplingRequest,
)
from rbmcli._library.run import Run
from rbmcli._library.sampling import Sampling


class Model:
    """A trained machine or stack, from `train` or `load`. It never changes, and can be pickled.

    Its methods take data as `train` did, and their arguments are the options of the commands.
    """

    def __init__(self, _model: models.Model) -> None:
        self._model = _model

    def __repr__(self) -> str:
        return f"<rbmcli.Model {'-'.join(map(str, self._model.layers))}>"

    def __getstate__(self) -> bytes:
        return self._model.to_bytes()

    def __setstate__(self, content: bytes) -> None:
        self._model = models.from_bytes(content, "the pickled model")

    @property
    def tensors(self) -> dict[str, NDArray[Any]]:
        """Copies of the model file's, such as "layers.0.weights"."""
        return {name: array.copy() for name, array in self._model.tensors.items()}

    @property
    def info(self) -> dict[str, Any]:
        """What `rbm info --json` prints."""
        return dict(json.loads(json.dumps(as_record(self._model))))

    def save(self, path: Path) -> None:
        """In the format that the extension names: .safetensors, .npz, .json or .h5."""
        with running() as run:
            output = conversion.output_for(os.fspath(path), None)
            output.check([])
            conversion.write(self._model, output, run)

    def sample(
        self,
        count: int = DEFAULT_COUNT,
        *,
        steps: int = SamplingRequest.steps,
        temperature: float = 1,
        sampler: Literal["gibbs", "mean-field", "random-scan", "tempering"] = "gibbs",
        depth: int | None = None,
        start: Data | None = None,
        label: str | int | None = None,
        probabilities: bool = False,
        seed: int | None = None,
        threads: int | None = None,
    ) -> NDArray[Any]:
        """A row for each chain, in the data's own values. Named categories make it of objects."""
        request = SamplingRequest(
            choice("sampler", sampler, SAMPLERS),
            number("temperature", temperature, 1e-12, 1e12),
            whole_or_none("depth", depth),
            steps=whole("steps", steps, 0),
            count=whole("count", count),
            probabilities=probabilities,
            label=None if label is None else str(label),
        )
        preprocessing = self._model.preprocessing
        with running(seed, threads) as run:
            starts = None if start is None else self._sources(start, run, "start")
            pieces = Sampling(self._model, request, starts, None, run).rows(count)
            units = np.concatenate([piece.units for piece in pieces])
        if (variables := preprocessing.variables) is not None and not probabilities:
            return variable_text.as_values(from_units(units, variables), variables)
        return as_array(NamedRows(units), Style.like_the_data(preprocessing, probabilities))

    def encode(
        self, data: Data, *, depth: int | None = None, threads: int | None = None
    ) -> NDArray[np.float32]:
        """Each row's hidden probabilities, by default at the top."""
        with running(threads=threads) as run:
            parts = encoded(self._model, self._rows(data, run), whole_or_none("depth", depth), run)
            return np.concatenate([hidden for hidden, _ in parts])

    def score(
        self,
        data: Data,
        *,
        log_probability: bool = False,
        seed: int | None = None,
        threads: int | None = None,
    ) -> NDArray[np.float32]:
        """Each row's free energy under the first machine, where high is unusual; or its log P."""
        request = PartitionRequest() if log_probability else None
        with running(seed, threads) as run:
            parts = scored(self._model, self._rows(data, run), request, run)
            return np.concatenate([scores[:, 0] for scores, _ in parts])

    def evaluate(
        self,
        data: Data,
        *,
        depth: int | None = None,
        method: Literal["auto", "exact", "ais"] = "auto",
        chains: int | None = None,
        steps: int | None = None,
        seed: int | None = None,
        threads: int | None = None,
        verbose: bool = False,
    ) -> dict[str, Any]:
        """What `rbm evaluate --json` prints: "log_likelihood" is in nats for each row."""
        request = PartitionRequest(
            choice("method", method, PARTITION_METHODS),
            None if chains is None else whole("chains", chains, 2),
            whole_or_none("steps", steps),
        )
        with running(seed, threads, verbose) as run:
            sources = self._sources(data, run)
            return evaluate_rows(
                self._model, sources, whole_or_none("depth", depth), request, run
            ).record

    def _sources(self, data: Data, run: Run, name: str = "data") -> Sources:
        reading = self._model.preprocessing.reading(ReadingRequest())
        return Sources([source(data, name)], reading, run.report)

    def _rows(self, data: Data, run: Run) -> Iterator[Rows]:
        return to_rows(
            self._sources(data, run), self._model.preprocessing, run.report, from_model=True
        )


def load(path: Path) -> Model:
    """A model file, or whatever else `rbm convert` reads."""
    with running() as run:
        return Model(conversion.read(os.fspath(path), None, run.report))
