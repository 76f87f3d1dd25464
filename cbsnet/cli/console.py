"""How commands speak and stop."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console

from cbsnet.errors import UserError

SOME_FAILED = 1
NOTHING_DONE = 2
INTERRUPTED = 130

# Redirected output on Windows has no code for Chinese names, or for the lines of a table.
if isinstance(sys.stdout, io.TextIOWrapper):
    sys.stdout.reconfigure(errors="backslashreplace")

# Without markup, brackets in users' file names and labels stay text.
console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
error_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def speak_only_if_first_process() -> None:
    """Every process of a DDP run runs the whole command."""
    ranks = ("RANK", "LOCAL_RANK", "NODE_RANK", "SLURM_PROCID")
    console.quiet = any(os.environ.get(rank, "0") != "0" for rank in ranks)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn faults that the user can mend into a message and an exit status. Also a decorator."""
    try:
        yield
    except (UserError, OSError) as error:
        error_console.print(f"Error: {error}", style="red")
        raise SystemExit(NOTHING_DONE) from None
    except KeyboardInterrupt:
        error_console.print("Interrupted.")
        raise SystemExit(INTERRUPTED) from None
