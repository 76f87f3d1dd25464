"""`cbsnet --version`."""

from importlib import metadata
from typing import Annotated

import typer


def _print_version(asked: bool) -> None:
    if asked:
        print(f"cbsnet {metadata.version('cbsnet')}")
        raise typer.Exit


def version_option(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass
