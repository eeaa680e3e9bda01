"""The entry point: runs a command, and turns each way that it can end into a line and a status."""

import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

import click
from click.shell_completion import shell_complete

from rbmcli._commands.console import say
from rbmcli._commands.group import rbm
from rbmcli._system.errors import RbmError

_COMPLETION = "_RBM_COMPLETE"


class _Signalled(BaseException):
    """Unwinds the stack, so that a half-written file is removed."""


def _on_signal(number: int, _frame: object) -> NoReturn:
    raise _Signalled(number)


def main() -> NoReturn:
    # The core has its own threads, and NumPy's would compete with them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, _on_signal)
        status = _run()
    except _Signalled as stop:
        status = 128 + stop.args[0]
    except BrokenPipeError:
        status = 128 + signal.SIGPIPE
    if status != 0:
        # Output that could not be written is still buffered, and would fail again at exit.
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.exit(status)


def _run() -> int:
    # Not rbm.main(), which ends with status 1 after Ctrl-C and after a closed pipe.
    try:
        if instruction := os.environ.get(_COMPLETION):
            return shell_complete(rbm, {}, "rbm", _COMPLETION, instruction)
        with rbm.make_context("rbm", sys.argv[1:]) as context:
            rbm.invoke(context)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "rbm"
        say(f"{error.format_message()} See `{command} --help`.")
        return error.exit_code
    except RbmError as error:
        say(str(error))
        return error.status
    except MemoryError:
        say("out of memory. Ask for fewer units, chains or pixels, or allow more.")
        return 1
    except BrokenPipeError:
        raise
    except OSError as error:
        say(f"{error.strerror or error}.")
        return 1
    return 0


if __name__ == "__main__":
    main()
