"""What a command found, for a program and for a person."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from rbmcli._parameters.tensor_file import Record


@dataclass(frozen=True)
class Report:
    record: Record
    lines: dict[str, str]  # by their labels
    table: Sequence[str] = ()  # lines that follow those

    def render(self, as_json: bool) -> str:
        if as_json:
            return json.dumps(self.record, allow_nan=False)
        column = max(map(len, self.lines)) + 2
        lines = [f"{label:<{column}}{text}" for label, text in self.lines.items()]
        return "\n".join([*lines, "", *self.table] if self.table else lines)
