"""`cbsnet check`: audit a data set."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.segment import Segment, Segments

from cbsnet.cli.console import SOME_FAILED, console, error_console, plain_errors
from cbsnet.errors import UserError
from cbsnet.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress

    from cbsnet.data.readers.file_sample import FileSample
    from cbsnet.data.sample import Problem


@plain_errors()
def check(
    dataset: Annotated[Path, typer.Argument(help="A folder of labelled photos, or one photo or label file.")],
    classes: Annotated[
        str | None,
        typer.Option(metavar="a,b,c", help="The defect classes, numbered from 1. Other labels are errors."),
    ] = None,
    label_map: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="LABEL=CLASS",
            help="Read a label, mask value or #rrggbb colour as a class, as background or as ignore. "
            "* stands for all other labels. Can be repeated.",
        ),
    ] = None,
    defect_free: Annotated[
        bool, typer.Option("--defect-free", help="Photos without labels show no defects.")
    ] = False,
    line_width: Annotated[float, typer.Option(help="Pixels across a defect that is drawn as a line.")] = 3,
    exclude: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Leave out files or folders of this name or glob. Can be repeated."
        ),
    ] = None,
    source_pattern: Annotated[
        str | None,
        typer.Option(metavar="REGEX", help="Its first group is the source photo in the name of a crop."),
    ] = None,
    write_masks: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the labels exactly as training sees them.")
    ] = None,
    sheet: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The sheet of overlays.", show_default="runs/check/NAME.png"),
    ] = None,
) -> None:
    """Audit labelled photos: their format, classes, crack widths, broken files and duplicates."""
    from cbsnet.data.audit.sheet import write_sheet
    from cbsnet.data.audit.summary import counted, describe_set, verdict
    from cbsnet.data.audit.survey import audit_set
    from cbsnet.data.readers import NothingUsable, open_dataset

    try:
        with error_console.status("Reading the labels"):
            opened = open_dataset(
                dataset,
                classes=None if classes is None else classes.replace("，", ",").strip(", ").split(","),  # noqa: RUF001
                label_map=_parse_map(label_map or ()),
                defect_free=defect_free,
                line_width=line_width,
                exclude=exclude or (),
                source_pattern=source_pattern,
            )
    except NothingUsable as error:
        _list_problems(error.problems)
        raise UserError(error.summary) from None
    sheet = _sheet_path(sheet, opened.name, dataset)
    with _progress() as progress:
        task = progress.add_task("Decoding the photos", total=len(opened.samples))
        audit = audit_set(opened, lambda: progress.advance(task))
    _list_problems(audit.problems)
    if not audit.usable:
        raise UserError(f"nothing in {dataset} is usable")
    _say([*describe_set(opened, audit), ""])
    if write_masks:
        _protect_inputs(write_masks, dataset, audit.usable)
        _write_masks(write_masks, audit.usable)
        _say([f"Masks:    {write_masks} ({counted(len(audit.usable), 'file')})"])
    write_sheet(sheet, audit.usable, opened.classes)
    _say([f"Overlays: {sheet}", verdict(audit.problems)])
    if any(problem.severity == "error" for problem in audit.problems):
        raise typer.Exit(SOME_FAILED)


def _parse_map(entries: Iterable[str]) -> dict[str, str]:
    label_map = {}
    for entry in entries:
        label, _, target = entry.rpartition("=")
        if not label.strip() or not target.strip():
            raise UserError(f"--map takes LABEL=CLASS, such as 2=spalling, not {entry!r}")
        label_map[label] = target
    return label_map


def _progress() -> "Progress":
    from rich.progress import Progress

    return Progress(console=error_console, transient=True, disable=not error_console.is_terminal)


def _say(lines: Iterable[str], style: str = "none") -> None:
    """Control characters in users' names and labels are spelt out, not sent to the terminal."""
    if text := "".join(f"{printable(line)}\n" for line in lines):
        console.print(Segments([Segment(text, console.get_style(style))]))  # spares measuring each line


def _list_problems(problems: Sequence["Problem"]) -> None:
    """The list can be long, so it comes before the summary, with the errors last."""
    from cbsnet.data.audit.summary import describe_problems

    _say(describe_problems(problems, "warning"), "yellow")
    _say(describe_problems(problems, "error"), "red")
    if problems:
        console.print()


def _sheet_path(given: Path | None, name: str, dataset: Path) -> Path:
    """Never among the set's files, where it could replace a photo or be taken for one."""
    path = given or Path("runs", "check", f"{name}.png")
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise UserError(f"--sheet takes a file that ends in .png or .jpg, not {path}")
    if not _is_inside(path, dataset) or (given and not dataset.is_dir() and not given.exists()):
        return path
    if given:
        raise UserError(f"--sheet {given} is among the data set's files; choose a place outside it")
    return Path(tempfile.mkdtemp(prefix="cbsnet-check-"), path.name)


def _write_masks(folder: Path, samples: Sequence["FileSample"]) -> None:
    from cbsnet.data.palette import write_mask

    with _progress() as progress:
        for sample in progress.track(samples, description="Writing the masks"):
            write_mask(folder / f"{sample.name}.png", sample.mask())


def _protect_inputs(masks: Path, dataset: Path, samples: Sequence["FileSample"]) -> None:
    """Masks go to no folder that holds the set's files, nor to a used one inside the set."""
    holders = {path.parent for sample in samples for path in (sample.photo_file.path, sample.label_file)}
    targets = {(masks / sample.name).parent for sample in samples}
    is_used = dataset.is_dir() and _is_inside(masks, dataset) and masks.is_dir() and any(masks.iterdir())
    if is_used or {folder.resolve() for folder in holders} & {folder.resolve() for folder in targets}:
        raise UserError(
            f"--write-masks {masks} would write among the data set's files; choose another folder"
        )


def _is_inside(path: Path, dataset: Path) -> bool:
    folder = dataset if dataset.is_dir() else dataset.parent
    return path.resolve().is_relative_to(folder.resolve())
