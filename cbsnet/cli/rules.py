"""`cbsnet rules`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cbsnet.cli.console import console, plain_errors
from cbsnet.errors import UserError
from cbsnet.files import write_text


@plain_errors()
def rules(
    which: Annotated[
        str, Argument(help="aashto-reinforced, aashto-prestressed, a crack width such as 0.3mm, or a file.")
    ] = "aashto-reinforced",
    out: Annotated[Path | None, Option(metavar="FILE", help="Gets a copy for you to change.")] = None,
) -> None:
    """Show the limits by which inspect grades defects, or copy them to a file."""
    from cbsnet.inspection.outputs.wording import rules_lines
    from cbsnet.inspection.rules import load_rules, rules_text

    for subject, text in rules_lines(load_rules(which)):
        console.print(f"{subject}: {text}")
    if out:
        if out.exists():
            raise UserError(f"{out} exists already; choose another --out")
        write_text(out, rules_text(which)[1])
        console.print(f"Change {out} in any text editor, then give it to inspect with --rules.")
