"""`train --resume`: whether a checkpoint or a model is of this run, and if not, how they differ."""

from dataclasses import dataclass, replace

from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.preprocessing_record import differing_parts
from rbmcli._library import defaults
from rbmcli._library.checkpoint import Checkpoint, is_checkpoint
from rbmcli._library.model import History, Model
from rbmcli._library.recipe_file import options_of
from rbmcli._library.requests import RecipeRequest
from rbmcli._native import instruction_set
from rbmcli._system.errors import RbmError
from rbmcli._system.reporter import Reporter
from rbmcli._system.text import counted
from rbmcli._system.version import VERSION

_FROM_THE_DATA = (
    "updates",
    "lr",
    "weight-decay",
    "fine-tune-epochs",
    "fine-tune-lr",
)  # when they are `auto`
_CALLED = {"updates": "the length in updates"}  # which --epochs gives too


@dataclass(frozen=True)
class Earlier:
    """What is on the disk as a run starts."""

    out: str = ""
    checkpoint: Checkpoint | None = None
    model: Model | None = None  # at --out, unless the checkpoint's run set out to replace it

    @property
    def seed(self) -> int | None:
        model = self.checkpoint.model if self.checkpoint else self.model
        return model.history.seed if model and model.history else None

    def settle(
        self, preprocessing: Preprocessing, history: History, request: RecipeRequest
    ) -> History:
        """The run's history, with the `auto` values that it had. Refuses another run's files."""
        if self.checkpoint is not None:
            model, was_auto = self.checkpoint.model, self.checkpoint.origin.automatic
            auto = defaults.automatic(request)
            history = _with_settled(history, model, auto, was_auto)
            found = _differences(preprocessing, history, model)
            if (
                not found
                and history.validation
                and auto["weight_decay"] != was_auto["weight_decay"]
            ):
                found = ["--weight-decay is auto in only one of them"]
            _refuse(f"{self.out}.checkpoint", found)
        if self.model is not None:
            # A model does not say which values were `auto`, but validation may have moved a decay.
            moved = {"weight_decay": defaults.open_decays(request)} if history.validation else {}
            finished = _with_settled(history, self.model, moved, moved)
            found = _differences(preprocessing, finished, self.model)
            if not found and self.checkpoint is None and not _is_finished(self.model):
                found = ["it is not finished"]
            _refuse(self.out, found)
        return history

    def announce(self, report: Reporter) -> None:
        if (checkpoint := self.checkpoint) is None:
            return
        trial = checkpoint.progress.selection.trial is not None
        stage = f"machine {checkpoint.progress.stage + 1}"
        if checkpoint.progress.stage == len(checkpoint.model.machines):
            stage = "fine-tuning"
        report.note(
            f"going on from {self.out}.checkpoint, after {counted(checkpoint.update, 'update')} of "
            f"{'a trial for ' * trial}{stage}"
        )
        for what, before, now in (
            ("instruction set", checkpoint.instruction_set, instruction_set()),
            ("version of rbm", checkpoint.rbm_version, VERSION),
        ):
            if before != now:
                report.warn(
                    f"the {what} was {before} and is now {now}, so the model's bytes will differ "
                    "from those of an undisturbed run."
                )


def _is_finished(model: Model) -> bool:
    """Validation may keep an earlier update; without it, such a model is a snapshot."""
    history = model.history
    if history is None or is_checkpoint(model) or tuple(model.layers) != history.recipe.layers:
        return False
    if history.kept_updates is None:
        return True
    return history.validation is not None and len(history.kept_updates) == len(
        history.recipe.updates
    )


def _with_settled(
    history: History, earlier: Model, auto: dict[str, list[bool]], was_auto: dict[str, list[bool]]
) -> History:
    """With the earlier number wherever both runs left it open."""
    own, theirs = history.recipe, earlier.history and earlier.history.recipe
    if not theirs or (own.depth, own.fine_tune) != (theirs.depth, theirs.fine_tune):
        return history
    for name, flags in auto.items():
        for field in (name, "epochs") if name == "updates" else (name,):
            each = zip(
                getattr(own, field), getattr(theirs, field), flags, was_auto[name], strict=True
            )
            values = tuple(old if now and before else new for new, old, now, before in each)
            own = replace(own, **{field: values})  # type: ignore[arg-type]
    return replace(history, recipe=own)


def _differences(preprocessing: Preprocessing, history: History, earlier: Model) -> list[str]:
    if (before := earlier.history) is None:
        return ["it has no recipe"]
    inputs = []
    if history.inputs.rows != before.inputs.rows:
        inputs += [
            f"the data has {counted(history.inputs.rows, 'row')}, not {before.inputs.rows:,}"
        ]
    elif history.inputs != before.inputs:
        inputs += ["the data has other rows, or another order"]
    if history.validation != before.validation:
        inputs += ["the held-out rows (--valid) differ"]
    if history.labels != before.labels and not inputs:
        inputs += ["the labels differ"]
    if history.start != before.start:
        inputs += ["the model of --from differs"]
    own, theirs = options_of(preprocessing, history), options_of(earlier.preprocessing, before)
    options = [
        f"{_CALLED.get(name, f'--{name}')} is {_as_typed(own.get(name))}, "
        f"not {_as_typed(theirs.get(name))}"
        for name in own | theirs
        if own.get(name) != theirs.get(name) and not (inputs and name in _FROM_THE_DATA)
    ]
    parts = differing_parts(preprocessing, earlier.preprocessing)
    return options + inputs or [f"the data differs in its {part}" for part in parts]


def _as_typed(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    return "unset" if value is None else str(value)


def _refuse(name: str, differences: list[str]) -> None:
    if differences:
        raise RbmError(
            f"{name}: is of another run: {'; '.join(differences)}. Give another --out, or leave "
            "out --resume to start anew."
        )
