"""`cbsnet benchmark-instances`."""

from typing import Annotated

import typer

from cbsnet.cli.console import console, plain_errors
from cbsnet.errors import UserError


@plain_errors()
def benchmark_instances(
    size: Annotated[int, typer.Option(min=32, help="The photo's side, in px.")] = 512,
    instances: Annotated[int, typer.Option(min=1, max=1000, help="How many pass each model's NMS.")] = 100,
    rounds: Annotated[int, typer.Option(min=1, help="How often each model is timed.")] = 10,
) -> None:
    """Time the instance models against Mask R-CNN, all on ResNet50. Needs no training and no download."""
    from cbsnet.studies.fps import hardware
    from cbsnet.studies.instance_speed import BASELINE, seconds_per_photo
    from solo.network import SIDE_MULTIPLE

    if size % SIDE_MULTIPLE:
        raise UserError(f"--size is a multiple of {SIDE_MULTIPLE}, not {size}.")
    console.print(f"{size} × {size} px, {instances} instances, random weights, on {hardware()}")
    seconds = seconds_per_photo(size, instances, rounds)
    for name, taken in seconds.items():
        console.print(f"{name:<24}{1000 * taken:8.0f} ms{seconds[BASELINE] / taken:8.2f}×")
