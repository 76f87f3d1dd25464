"""How commands speak and stop."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.text import Text

from cbsnet.errors import UserError
from cbsnet.text import printable

SOME_FAILED = 1
NOTHING_DONE = 2
INTERRUPTED = 130

# Redirected output on Windows has no code for Chinese names, or for the lines of a table.
if isinstance(sys.stdout, io.TextIOWrapper):
    sys.stdout.reconfigure(errors="backslashreplace")


class _PlainConsole(Console):
    """Users' file names and labels stay text: no markup is read in them, and no control code is sent."""

    def __init__(self, *, stderr: bool = False) -> None:
        super().__init__(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)

    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(printable(text), **options)


console = _PlainConsole()
error_console = _PlainConsole(stderr=True)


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
