"""Runs a command, and turns each way that it can end into a line and a status."""

import os
import signal
import sys
import traceback
from contextlib import suppress

import click
from click.shell_completion import shell_complete

from rbmcli._commands.group import rbm
from rbmcli._system import mpi, signals
from rbmcli._system.console import say
from rbmcli._system.errors import RbmError
from rbmcli._system.ranks import Ending, RankFailed

_COMPLETION = "_RBM_COMPLETE"


def run() -> int:
    if "--mpi" in sys.argv:  # early, so that even a bad option ends all the ranks and is told once
        with suppress(RbmError):  # which the command raises again
            mpi.join()
    try:
        with signals.at_once():
            ending = _ending()
    except signals.Signalled as stop:
        ending = Ending(stop.status)
    return mpi.world().end(ending, _say_last)


def _ending() -> Ending:
    # Not rbm.main(), which ends with status 1 after Ctrl-C and after a closed pipe.
    try:
        if instruction := os.environ.get(_COMPLETION):
            return Ending(shell_complete(rbm, {}, "rbm", _COMPLETION, instruction))
        with rbm.make_context("rbm", sys.argv[1:]) as context:
            rbm.invoke(context)
    except click.exceptions.Exit as done:
        return Ending(done.exit_code)
    except click.exceptions.NoArgsIsHelpError as error:
        with suppress(OSError):
            error.show()
        return Ending(error.exit_code)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "rbm"
        return Ending(error.exit_code, f"{error.format_message()} See `{command} --help`.")
    except RbmError as error:
        return Ending(error.status, str(error))
    except RankFailed:
        return Ending(1)
    except MemoryError:
        return Ending(1, "out of memory. Ask for fewer units, chains or pixels, or allow more.")
    except BrokenPipeError:
        return Ending(128 + signal.SIGPIPE)
    except OSError as error:
        signals.check()  # a terminal that hangs up fails too
        return Ending(1, f"{error.strerror or error}.")
    except Exception:  # a bug, which must still end the other ranks
        signals.check()  # or a signal, which an import has turned into an error of its own
        traceback.print_exc()
        return Ending(1)
    return Ending(0)


def _say_last(text: str) -> None:
    with suppress(OSError):
        say(text)
