"""`cbsnet benchmark-measure`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from cbsnet.cli.console import console, plain_errors
from cbsnet.errors import UserError


@plain_errors()
def benchmark_measure(
    seed: Annotated[int, Option(min=0, help="Of the synthetic cases.")] = 0,
    count: Annotated[int, Option(min=3, help="Single cracks; other tables draw a third as many.")] = 60,
    crowd: Annotated[int, Option(min=10, help="Cracks in the most crowded mask that is timed.")] = 5000,
    profiles: Annotated[Path | None, Option(metavar="CSV", help="Real profiles with gauged widths.")] = None,
    masks: Annotated[Path | None, Option(metavar="DIR", help="Real masks to time.")] = None,
) -> None:
    """Compare the errors and speed of the paper's measurement, the pixel-count recipe and ours."""
    from numpy.random import default_rng

    from cbsnet.inspection.mask_set import open_masks, read_mask
    from cbsnet.studies.measurement import tables
    from cbsnet.studies.measurement.profiles import read_profiles

    real_profiles, real_masks = read_profiles(profiles) if profiles else None, None
    if masks:
        found = open_masks([masks], classes=None)
        if found.failures:
            raise UserError(str(found.failures[0]))
        real_masks = (read_mask(found, file) > 0 for file in found.rasters)
    console.print(str(tables.drawn_table(count, default_rng(seed))))
    console.print(str(tables.awkward_table(count // 3, default_rng(seed))))
    console.print(str(tables.marker_table(count // 3, default_rng(seed))))
    if real_profiles:
        console.print(*map(str, tables.profile_tables(real_profiles)), sep="\n")
    console.print(str(tables.speed_table(crowd, real_masks, default_rng(seed))))
