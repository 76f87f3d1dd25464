"""`cbsnet benchmark-size`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cbsnet.cli.console import console, plain_errors
from cbsnet.errors import UserError


@plain_errors()
def benchmark_size(
    cases: Annotated[
        list[str] | None, Argument(help="Such as inspect or train-large.", show_default="all")
    ] = None,
    out: Annotated[Path, Option(metavar="DIR", help="Gets the table as .md, .csv and .tex.")] = Path(
        "runs/size"
    ),
) -> None:
    """Take the time and memory of every command at the usual size, and at ten times it.

    A case that already has figures in --out is not timed again.
    """
    from cbsnet.studies.fps import machine
    from cbsnet.studies.size.benchmark import SizeBenchmark
    from cbsnet.studies.size.cases import CASES

    if unknown := [name for name in cases or () if name not in CASES]:
        raise UserError(f"There is no case {unknown[0]}. Choose from {', '.join(CASES)}.")
    benchmark = SizeBenchmark(CASES, out, machine())
    benchmark.time(cases or list(CASES), console.print)
    table = benchmark.table()
    table.write(out)
    table.print(console)
    console.print(f"\nThe table is in {out}")
