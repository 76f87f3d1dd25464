"""`cbsnet measure` and `cbsnet marker`."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from cbsnet.cli.console import SOME_FAILED, console, error_console, plain_errors
from cbsnet.errors import UserError

if TYPE_CHECKING:
    from cbsnet.inspection.measuring import Measuring
    from cbsnet.inspection.records import Row
    from cbsnet.inspection.scales import ScaleHint

_SCALE = "Scale (without one, sizes are in pixels)"
_NOTHING_USABLE = "no mask could be measured"

MmPerPx = Annotated[float | None, Option(metavar="K", help="Millimetres per pixel.", rich_help_panel=_SCALE)]
Points = Annotated[
    tuple[float, float, float, float, float] | None,
    Option(
        metavar="X1 Y1 X2 Y2 MM", help="Two pixels and the distance between them.", rich_help_panel=_SCALE
    ),
]
MarkerMm = Annotated[
    float | None, Option(metavar="MM", help="The side of the marker in each photo.", rich_help_panel=_SCALE)
]
DistanceMm = Annotated[
    float | None,
    Option(metavar="MM", help="From lens to concrete; EXIF gives the focal length.", rich_help_panel=_SCALE),
]
Scales = Annotated[
    Path | None, Option(metavar="CSV", help="A table with each photo's own scale.", rich_help_panel=_SCALE)
]
Axis = Annotated[
    float, Option(metavar="DEGREES", help="The member's long axis, anticlockwise from level: 90 is upright.")
]


@plain_errors()
def measure(
    masks: Annotated[list[Path], Argument(help="Masks, or folders of them.", show_default=False)],
    out: Annotated[Path, Option(metavar="DIR", help="Gets defects.csv and a picture of each mask.")],
    photos: Annotated[
        Path | None, Option(metavar="DIR", help="Their photos, which give truer widths.")
    ] = None,
    mm_per_px: MmPerPx = None,
    points: Points = None,
    marker_mm: MarkerMm = None,
    distance_mm: DistanceMm = None,
    scales: Scales = None,
    axis: Axis = 0,
    classes: Annotated[str | None, Option(metavar="A,B,C", help="The names of classes 1, 2, 3...")] = None,
    method: Annotated[Literal["normals", "paper"], Option(help="The paper's is for comparison.")] = "normals",
) -> None:
    """Measure the cracks, spalling and rebar in masks from any tool."""
    from cbsnet.data.readers.folder import Folder
    from cbsnet.inspection.mask_set import open_masks
    from cbsnet.inspection.measuring import Measuring
    from cbsnet.inspection.records import write_rows
    from cbsnet.inspection.scale_table import ScaleTable
    from cbsnet.inspection.survey.folder import is_survey_output
    from cbsnet.locks import FolderLock

    hint = scale_hint(mm_per_px, points, marker_mm, distance_mm)
    results, pictures = out / "defects.csv", out / "measured"
    if hint.needs_photo and not photos:
        raise UserError("a scale from a marker or a distance needs --photos")
    check_axis(axis)
    for given in filter(None, (*masks, photos, scales)):
        if any(given.resolve().is_relative_to(written.resolve()) for written in (results, pictures)):
            raise UserError(f"{given} would be overwritten; choose another --out")
    if is_survey_output(results):
        raise UserError(f"{out} holds a survey, whose table would be overwritten; choose another --out")
    found = open_masks(masks, classes.split(",") if classes else None, skipped=pictures)
    measuring = Measuring(
        table=ScaleTable(scales, [file.name for file in found.rasters]) if scales else None,
        photos=Folder(photos, exclude=()) if photos else None,
        masks=found,
        hint=hint,
        axis_degrees=axis,
        method=method,
        pictures=pictures,
    )
    if not found.rasters:
        complain(found.failures)
        raise UserError(_NOTHING_USABLE)
    with FolderLock(out / ".lock", f"another run is writing to {out}"):
        rows, done, failed = _measure_all(measuring)
        if not done:
            raise UserError(_NOTHING_USABLE)
        write_rows(results, rows)
    console.print(f"Defects: {len(rows)}, in {results}\nMasks measured: {done}, with pictures in {pictures}")
    if rows and not any(row["scale_source"] for row in rows):
        console.print("With no scale, sizes are in pixels.")
    if failed:
        raise typer.Exit(SOME_FAILED)


def check_axis(axis: float) -> None:
    if not math.isfinite(axis):
        raise UserError(f"--axis must be an angle, not {axis}")


def scale_hint(
    mm_per_px: float | None,
    points: tuple[float, ...] | None,
    marker_mm: float | None,
    distance_mm: float | None,
) -> "ScaleHint":
    from cbsnet.inspection.scales import ScaleHint

    try:
        return ScaleHint(mm_per_px, points, marker_mm, distance_mm)
    except ValueError as error:
        raise UserError(str(error)) from None


def _measure_all(measuring: "Measuring") -> tuple[list["Row"], int, bool]:
    """The rows, how many masks were measured, and whether anything failed."""
    from rich.progress import track

    from cbsnet.data.images import BadFile

    masks, rows, done = measuring.masks, [], 0
    failures = list(map(str, masks.failures))
    if masks.assumed:
        read_as = ", ".join(f"{value} = {name}" for value, name in sorted(masks.assumed.items()))
        console.print(f"Values in the masks are read as {read_as}")
    for file in track(
        masks.rasters, "Measuring", console=console, transient=True, disable=not console.is_terminal
    ):
        try:
            own, trouble = measuring.measure(file)
        except BadFile as failure:
            failures.append(str(failure))
            continue
        rows += own
        done += 1
        if trouble:
            failures.append(f"{file.path}: measured in pixels only, as {trouble}")
    if measuring.table and (unused := measuring.table.unused):
        console.print(f"Rows of {measuring.table.path} that fit no mask: {', '.join(unused)}")
    complain(failures)
    return rows, done, bool(failures)


def complain(failures: Iterable[object]) -> None:
    for failure in failures:
        error_console.print(str(failure), style="red")


@plain_errors()
def marker(
    out: Annotated[Path, Option(metavar="FILE", help="A PDF, SVG or PNG.")] = Path("marker.pdf"),
    marker_mm: Annotated[float, Option(metavar="MM", help="The side of the black square.")] = 100,
) -> None:
    """Write a marker to print. In a photo it gives the scale and corrects perspective."""
    from cbsnet.inspection.marker_sheet import write_marker_sheet

    write_marker_sheet(out, marker_mm)
    console.print(f"Print {out} at 100%, then measure with --marker-mm {marker_mm:g}")
