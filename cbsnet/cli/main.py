"""The `cbsnet` command. Each command imports its libraries when it runs, so that help is instant."""

from typing import Annotated

import typer

from cbsnet.cli import (
    benchmark_inspect,
    benchmark_instances,
    benchmark_measure,
    benchmark_model,
    benchmark_size,
    check,
    export,
    inspect,
    measure,
    rules,
)
from cbsnet.cli.console import plain_errors, speak_only_if_first_process
from cbsnet.cli.version import version_option

app = typer.Typer(
    help="Find cracks, spalling and exposed rebar in photos of concrete, and measure them.",
    callback=version_option,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Overrides = Annotated[
    list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Hydra overrides.", show_default=False)
]


@app.command()
@plain_errors()
def train(overrides: Overrides = None) -> None:
    """Train a model and score it.

    For example: experiment=cbsnet_dice data=folder data.root=DIR budget=cpu run_dir=OUT
    """
    from cbsnet.cli.train import train

    speak_only_if_first_process()
    train(overrides or [])


@app.command()
@plain_errors()
def evaluate(overrides: Overrides = None) -> None:
    """Score a run on its own test photos, or on another data set.

    For example: run_dir=OUT data=cfd data.root=DIR
    """
    from cbsnet.cli.evaluate import evaluate

    speak_only_if_first_process()
    evaluate(overrides or [])


@app.command()
@plain_errors()
def compare(overrides: Overrides = None) -> None:
    """Train and score the rows of a study, and write its tables and figures.

    For example: study=losses data=folder data.root=DIR seeds=0,1,2 run_dir=OUT
    """
    from cbsnet.cli.compare import compare

    compare(overrides or [])


@app.command()
def ablate(overrides: Overrides = None) -> None:
    """Show what each module adds to CBS-Net. Short for: compare study=ablation."""
    compare(["study=ablation", *(overrides or [])])


@app.command()
@plain_errors()
def benchmark_training(overrides: Overrides = None) -> None:
    """Time the trainer against a plain float32 loop. Takes the overrides of train."""
    from cbsnet.cli.benchmark_training import benchmark_training

    benchmark_training(overrides or [])


@app.command()
@plain_errors()
def benchmark_fps(overrides: Overrides = None) -> None:
    """Measure the size and speed of the models. Needs no training and no download.

    For example: models=cbsnet size=512 images=100 runs=TRAINED run_dir=OUT
    """
    from cbsnet.cli.benchmark_fps import benchmark_fps

    benchmark_fps(overrides or [])


app.command()(inspect.inspect)
app.command()(export.export)
app.command()(check.check)
app.command()(measure.measure)
app.command()(measure.marker)
app.command()(rules.rules)
app.command()(benchmark_inspect.benchmark_inspect)
app.command()(benchmark_instances.benchmark_instances)
app.command()(benchmark_measure.benchmark_measure)
app.command()(benchmark_model.benchmark_model)
app.command()(benchmark_size.benchmark_size)
