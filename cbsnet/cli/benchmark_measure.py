"""`cbsnet benchmark-measure`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from cbsnet.cli.console import SOME_FAILED, console, plain_errors
from cbsnet.cli.measure import complain, scale_hint
from cbsnet.errors import UserError

if TYPE_CHECKING:
    from cbsnet.studies.tables import Table

_GAUGED = "table_2_gauged"
_OWN = "Your own gauge readings"
_PAPERS_PHOTOS = 15


@plain_errors()
def benchmark_measure(
    seed: Annotated[int, Option(min=0, help="Of the synthetic cases.")] = 0,
    count: Annotated[int, Option(min=3, help="Single cracks; other tables draw a third as many.")] = 60,
    crowd: Annotated[int, Option(min=10, help="Cracks in the most crowded mask that is timed.")] = 5000,
    profiles: Annotated[Path | None, Option(metavar="CSV", help="Real profiles with gauged widths.")] = None,
    masks: Annotated[Path | None, Option(metavar="DIR", help="Real masks to time, or to gauge.")] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Gets each table as Markdown, CSV and LaTeX.")
    ] = None,
    gauges: Annotated[
        Path | None, Option(metavar="CSV", help="Print only the errors against these.", rich_help_panel=_OWN)
    ] = None,
    photos: Annotated[
        Path | None, Option(metavar="DIR", help="The photos of the masks.", rich_help_panel=_OWN)
    ] = None,
    mm_per_px: Annotated[
        float | None, Option(metavar="K", help="For rows without a scale.", rich_help_panel=_OWN)
    ] = None,
) -> None:
    """Compare the errors and speed of the paper's measurement, the pixel-count recipe and ours."""
    if gauges and masks:
        _compare_with_gauges(gauges, masks, photos, mm_per_px, out)
    elif gauges or photos or mm_per_px is not None:
        raise UserError("comparing with gauge readings needs both --gauges and --masks")
    else:
        for name, table in _tables(seed, count, crowd, profiles, masks):
            _show(table, name, out)


def _show(table: "Table", name: str, out: Path | None) -> None:
    table.print(console)
    if out:
        table.write(out, name)


def _tables(
    seed: int, count: int, crowd: int, profiles: Path | None, masks: Path | None
) -> Iterator[tuple[str, "Table"]]:
    from numpy.random import default_rng

    from cbsnet.inspection.mask_set import open_masks, read_mask
    from cbsnet.studies.measurement import tables
    from cbsnet.studies.measurement.millimetres import drawn_millimetre_table
    from cbsnet.studies.measurement.profiles import read_profiles

    real_profiles, real_masks = read_profiles(profiles) if profiles else None, None
    if masks:
        found = open_masks([masks], classes=None)
        if found.failures:
            raise UserError(str(found.failures[0]))
        real_masks = (read_mask(found, file) > 0 for file in found.rasters)
    yield "single_cracks", tables.drawn_table(count, default_rng(seed))
    yield "table_2", drawn_millimetre_table(min(count, _PAPERS_PHOTOS), default_rng(seed))
    yield "awkward_forms", tables.awkward_table(count // 3, default_rng(seed))
    yield "marker", tables.marker_table(count // 3, default_rng(seed))
    if real_profiles:
        yield from zip(("real_widths", "held_out"), tables.profile_tables(real_profiles), strict=True)
    yield "speed", tables.speed_table(crowd, real_masks, default_rng(seed))


def _compare_with_gauges(
    path: Path, masks: Path, photos: Path | None, mm_per_px: float | None, out: Path | None
) -> None:
    from cbsnet.data.readers.folder import Folder
    from cbsnet.inspection.gauges import Gauges
    from cbsnet.inspection.mask_set import open_masks
    from cbsnet.studies.measurement.millimetres import millimetre_table
    from cbsnet.studies.measurement.strokes import Case

    if out and path.resolve() == (out / f"{_GAUGED}.csv").resolve():
        raise UserError(f"{path} would be overwritten; choose another --out")
    hint, folder = scale_hint(mm_per_px, None, None, None), Folder(photos, exclude=()) if photos else None
    gauges = Gauges(path, open_masks([masks], classes=None), folder, hint)
    cases = ((crack.name, Case(crack.mask, *crack.sizes, crack.photo, crack.scale)) for crack in gauges)
    table = millimetre_table("your gauged cracks", cases)
    complain(gauges.failures)
    if len(table.columns) == 1:
        raise UserError(f"no reading in {path} could be compared")
    _show(table, _GAUGED, out)
    if gauges.failures:
        raise Exit(SOME_FAILED)
