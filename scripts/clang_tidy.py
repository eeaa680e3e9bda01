"""Runs clang-tidy on the widest instruction set alone: each one takes minutes, because of Eigen."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

commands = json.loads((Path(sys.argv[1]) / "compile_commands.json").read_text())
widest = max(commands, key=lambda entry: entry["command"].count(" -m"))
with tempfile.TemporaryDirectory() as folder:
    (Path(folder) / "compile_commands.json").write_text(json.dumps([widest]))
    options = ["--quiet", "--extra-arg=-Wno-unknown-warning-option", "-p", folder]
    sys.exit(subprocess.call(["clang-tidy", *options, widest["file"]]))
