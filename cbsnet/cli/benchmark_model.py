"""`cbsnet benchmark-model`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from cbsnet.cli.console import console, plain_errors
from cbsnet.errors import UserError

if TYPE_CHECKING:
    from cbsnet.data.sample import Sample


@plain_errors()
def benchmark_model(
    model: Annotated[Path | None, Option(metavar="RUN_OR_FILE", help="By default the bundled one.")] = None,
    part: Annotated[Literal["val", "test"], Option(help="Choose on val, and report on test.")] = "test",
    out: Annotated[Path | None, Option(metavar="DIR", help="Gets table.md, .csv and .tex.")] = None,
) -> None:
    """Score what `inspect` would report, on the photos in data/ that experiment=bundled holds out."""
    from rich.progress import track

    import cbsnet
    from cbsnet.cli.config import load_config
    from cbsnet.cli.data_config import open_run_data
    from cbsnet.inspection.cleaning import clean_mask
    from cbsnet.studies.model_card import card_table

    predictor, config = cbsnet.load(model), load_config("train", ["experiment=bundled"])
    data = open_run_data(config)
    if predictor.classes != data.classes:
        raise UserError(f"The model's classes must be {', '.join(data.classes)}.")
    sets: dict[str, list[Sample]] = {}
    for sample in data.part(data.new_split(), part):
        key = sample.name.partition(":")[0]
        sets.setdefault(config["mix"].get(key, config["data"])["name"], []).append(sample)
    table = card_table(
        f"{model or 'The bundled model'} on {part} photos ({predictor.runtime})",
        lambda photo: clean_mask(predictor.predict(photo), data.classes),
        data.classes,
        sets,
        lambda samples, name: track(samples, name, console=console, transient=True),
    )
    table.print(console)
    if out:
        table.write(out)
