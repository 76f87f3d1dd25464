"""`cbsnet benchmark-inspect`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cbsnet.cli.console import console, plain_errors
from cbsnet.errors import UserError

_COUNTS, _MEGAPIXELS = [50, 500], [12.0, 45.0, 120.0]
_SMALL_MEGAPIXELS, _FEW = 2, 3


@plain_errors()
def benchmark_inspect(
    photos: Annotated[
        list[Path] | None, Argument(help="Photos or folders to time the usual script on.", show_default=False)
    ] = None,
    model: Annotated[Path | None, Option(metavar="RUN_OR_FILE", help="By default the bundled one.")] = None,
    peer: Annotated[
        Path | None, Option(metavar="RUN", help="A trained model=unet for the usual script.")
    ] = None,
    count: Annotated[
        list[int] | None, Option(min=1, help=f"Time this many drawn photos of {_SMALL_MEGAPIXELS} MP.")
    ] = None,
    megapixels: Annotated[
        list[float] | None, Option(min=0.01, max=500, help=f"Time {_FEW} drawn photos of this size.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Gets the tables as .md, .csv and .tex.")] = None,
) -> None:
    """Time `inspect` against the usual script on your photos, or take its time and memory at several sizes.

    --count and --megapixels can be repeated. With nothing given: 50 and 500 photos, and 12, 45 and 120 MP.
    """
    from cbsnet.inspection.survey.photos import find_photos
    from cbsnet.studies.inspect_speed import against_usual_script, at_sizes

    tables = {}
    if photos:
        paths = [photo.path for photo in find_photos(photos).photos]
        if not paths:
            raise UserError("found no photos")
        stems = {photo.path: photo.stem for photo in find_photos(paths).photos}  # as it names files given
        tables["speed"] = against_usual_script(stems, model, peer)
    elif not (count or megapixels):
        count, megapixels = _COUNTS, _MEGAPIXELS
    surveys = [
        *((each, _SMALL_MEGAPIXELS) for each in count or ()),
        *((_FEW, each) for each in megapixels or ()),
    ]
    if surveys:
        tables["sizes"] = at_sizes(surveys, model)
    for name, table in tables.items():
        table.print(console)
        if out:
            table.write(out, name)
