"""The entry point."""

import gc
import os
import sys
from contextlib import suppress

from rbmcli._system import signals


def main() -> None:
    # The core has its own threads, and NumPy's would compete with them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signals.install()
    from rbmcli._commands.running import run  # which is slow enough for a Ctrl-C to fall in

    status = run()
    if status != 0:
        # Output that could not be written is still buffered, and would fail again at exit.
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    gc.freeze()  # or Python would search every module for cycles on its way out
    sys.exit(status)


if __name__ == "__main__":
    main()
