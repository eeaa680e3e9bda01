"""The one check on what the core computed from a model."""

import numpy as np
from numpy.typing import ArrayLike

from rbmcli._system.errors import RbmError


def check_finite(results: ArrayLike) -> None:
    if not np.isfinite(results).all():
        raise RbmError("the model's weights are too large to compute with.")
