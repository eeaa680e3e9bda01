"""`--label-folders`: a row's label is the name of a folder that its file is in."""

import os
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path, PurePosixPath

_NO_LABEL = {"unlabelled", "unlabeled"}


def from_folders(files: Sequence[str], arguments: Sequence[str]) -> list[str]:
    """Within one folder of DATA, it is the first folder on the way down in which paths differ, and
    a file above those has none. Files that are all in one folder have that folder's name."""
    roots = [os.path.join(root, "") for root in arguments if Path(root).is_dir()]  # noqa: PTH118
    folders = [file.rpartition("/")[0] + "/" * ("/" in file) for file in files]
    groups: defaultdict[str, set[str]] = defaultdict(set)
    for folder in set(folders):
        groups[max(filter(folder.startswith, roots), key=len, default="")].add(folder)

    labels = {}
    for root, own in groups.items():
        parts = {folder: PurePosixPath(folder).parts for folder in own}
        shared = len(
            list(takewhile(lambda names: len(set(names)) == 1, zip(*parts.values(), strict=False)))
        )
        for folder, names in parts.items():
            if len(own) > 1:
                label = names[shared] if len(names) > shared else ""
            else:
                label = Path(os.path.abspath(folder)).name if root or names else ""  # noqa: PTH100
            labels[folder] = "" if label.lower() in _NO_LABEL else label
    return [labels[folder] for folder in folders]
