"""`rbm convert`: a model from a file of any format, and to one."""

from dataclasses import replace

from rbmcli._data.files import zip_archive
from rbmcli._data.files.compression import decompressed
from rbmcli._data.files.paths import Folder, find
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.readers import hdf5
from rbmcli._data.request import ALPHABETS
from rbmcli._data.variables import Variables
from rbmcli._library import model as models
from rbmcli._library.formats import plain, rbms
from rbmcli._library.model import Model
from rbmcli._library.requests import MODEL_FORMATS
from rbmcli._library.run import Run
from rbmcli._parameters import tensor_file
from rbmcli._system.errors import RbmError, UsageError
from rbmcli._system.output import Output
from rbmcli._system.reporter import Reporter

_BEFORE_JSON = b" \t\r\n\0\xef\xbb\xbf\xff\xfe"  # blanks, byte-order marks and UTF-16's zeros


def convert(
    argument: str, output: Output, depth: int | None, alphabet: str | None, run: Run
) -> None:
    output.check([argument, argument.rpartition(":")[0] or argument])
    model = read(argument, alphabet, run.report)
    if len(model.up_to(depth)) < len(model.machines):
        kept = tuple(f"layers.{number}." for number in range(depth or 0))
        tensors = {name: array for name, array in model.tensors.items() if name.startswith(kept)}
        model = Model.of(tensors, model.preprocessing, None)
    write(model, output, run)
    output.announce(run.report)


def output_for(path: str, format: str | None) -> Output:
    return Output.choose(path, format, MODEL_FORMATS, "OUT")


def read(argument: str, alphabet: str | None, report: Reporter) -> Model:
    """The content tells the format. `file:update_N` chooses within an archive of rbms."""
    file = find(argument, again=False, report=report)
    if isinstance(file, Folder):
        raise RbmError(f"{argument}: is a folder, not a model.")
    with file.open() as packed:
        # The length that starts a safetensors file may be any bytes.
        is_own = tensor_file.recognises(packed.head)
        content = packed if is_own else decompressed(packed)
        name, head = content.name, content.head
        if hdf5.recognises(head):
            model = rbms.read(content, file.part, report)
            is_protein = set(model.machines[0].categories) == {len(ALPHABETS["protein"])}
            alphabet = alphabet or ("protein" if is_protein else None)
        elif file.part is not None:
            raise RbmError(f"{name}: is not an archive of rbms, so `:{file.part}` chooses nothing.")
        elif not is_own and zip_archive.recognises(head):
            model = plain.from_npz(content, report)
        elif not tensor_file.recognises(head) and head.lstrip(_BEFORE_JSON).startswith(b"{"):
            model = plain.from_json(content, report)
        else:
            model = models.from_bytes(tensor_file.take(content.read, name), name)
    return model if alphabet is None else _of_alignment(model, alphabet, report)


def write(model: Model, output: Output, run: Run) -> None:
    if output.format == "h5":
        output.write(rbms.to_bytes(model, run))
        run.report.note(
            "rbms keeps no preprocessing: give it rows of 0 and 1, or of categories' numbers"
        )
    else:
        writers = {"safetensors": Model.to_bytes, "npz": plain.to_npz, "json": plain.to_json}
        output.write(writers[output.format](model))


def _of_alignment(model: Model, alphabet: str, report: Reporter) -> Model:
    variables = Variables.of_alignment(alphabet, model.preprocessing.width)
    if variables.groups != model.preprocessing.groups:
        raise UsageError(
            f"--alphabet {alphabet} needs a model whose sites all have {len(ALPHABETS[alphabet])} "
            "categories."
        )
    report.note(f"the categories are the letters {ALPHABETS[alphabet]}")
    return replace(model, preprocessing=Preprocessing.of(variables))
