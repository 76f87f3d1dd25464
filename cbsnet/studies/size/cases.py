"""What is timed: each command and entry point, at the usual size and at ten times it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cbsnet.studies.inspect_speed import inspect_cost
from cbsnet.studies.process_cost import CBSNET, Cost, cost_of
from cbsnet.studies.size.inputs import CROP
from cbsnet.studies.size.workplace import SMALL_MEGAPIXELS, TINY_RUN, Workplace

_PREDICT = """
import sys, cbsnet
model = cbsnet.load()
for path in sys.argv[1:]:
    model.predict(path)
"""
_MEASURE_CRACKS = """
import sys, measure, numpy, pathlib, PIL.Image
from cbsnet.data.images import read_photo
for path in map(pathlib.Path, sys.argv[1:]):
    mask = numpy.asarray(PIL.Image.open(path.parents[1] / "masks" / f"{path.stem}.png"))
    measure.measure_cracks(mask == 1, read_photo(path), 0.2)
"""


@dataclass(frozen=True)
class Case:
    cost: Callable[..., Cost]  # for a workplace and a size
    sizes: Sequence[int] = (1,)
    unit: str = ""
    needs_model: bool = False  # the bundled one, already converted


def _inspect(folder: Path, out: Path) -> Cost:
    return inspect_cost([folder / "photos"], None, out)


def _first_inspect(folder: Path, out: Path) -> Cost:
    """With an empty cache, PyTorch is loaded to convert the model, and then stays in memory."""
    return inspect_cost([folder / "photos"], None, out / "survey", CBSNET_CACHE=str(out / "cache"))


def _script(code: str, folder: Path, _out: Path) -> Cost:
    return cost_of("-c", code, *(folder / "photos").iterdir())


def _measure(folder: Path, out: Path) -> Cost:
    photos = "--photos", folder / "photos"
    return cost_of(*CBSNET, "measure", folder / "masks", *photos, "--mm-per-px", "0.2", "--out", out)


def _check(folder: Path, out: Path) -> Cost:
    return cost_of(*CBSNET, "check", folder, "--sheet", out / "sheet.png")


def _research(words: Sequence[str], folder: Path, out: Path) -> Cost:
    return cost_of(*CBSNET, *words, *TINY_RUN, f"data.root={folder}", f"run_dir={out}")


def _evaluate(run: Path, _out: Path) -> Cost:
    return cost_of(*CBSNET, "evaluate", f"run_dir={run}")


def _export(run: Path, out: Path) -> Cost:
    return cost_of(*CBSNET, "export", run, "--format", "openvino", "--int8", "--out", out / "model.xml")


def _case(
    command: Callable[[Path, Path], Cost],
    make: Callable[..., Path],
    sizes: Sequence[int],
    unit: str,
    needs_model: bool = False,
) -> Case:
    return Case(lambda place, size: command(make(place, size), place.new()), sizes, unit, needs_model)


_IMAGES = (2000, 20_000), f"images of {CROP} px"
_many = partial(_case, make=Workplace.photos, sizes=(50, 500), unit=f"photos of {SMALL_MEGAPIXELS} MP")
_large = partial(_case, make=Workplace.photo, sizes=(12, 120), unit="MP, one photo")
_large_pair = partial(_large, make=Workplace.pair, unit="MP, two photos")

CASES = {
    "inspect": _many(_inspect, needs_model=True),
    "inspect-large": _large(_inspect, needs_model=True),
    "inspect-first": _large_pair(_first_inspect, sizes=(45,)),
    "predict": _many(partial(_script, _PREDICT), needs_model=True),
    "predict-large": _large(partial(_script, _PREDICT), needs_model=True),
    "measure": _many(_measure),
    "measure-large": _large(_measure),
    "measure_cracks": _many(partial(_script, _MEASURE_CRACKS)),
    "measure_cracks-large": _large(partial(_script, _MEASURE_CRACKS)),
    "check": _case(_check, Workplace.labelme_set, *_IMAGES),
    "check-large": _large(_check),
    "train": Case(Workplace.train, *_IMAGES),
    "train-large": _large_pair(partial(_research, ("train", "input.size=512", "trainer.max_steps=1"))),
    "evaluate": _case(_evaluate, Workplace.run, *_IMAGES),
    "export": _case(_export, Workplace.run, *_IMAGES),
    "ablate": _case(partial(_research, ("ablate", "rows=cbsnet")), Workplace.labelme_set, *_IMAGES),
    "marker": Case(lambda place, _: cost_of(*CBSNET, "marker", "--out", place.new() / "marker.pdf")),
    "rules": Case(lambda *_: cost_of(*CBSNET, "rules")),
    "help": Case(lambda *_: cost_of(*CBSNET, "--help")),
}
