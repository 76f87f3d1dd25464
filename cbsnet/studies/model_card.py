"""How well a model does on each data set, as an inspector would get it."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from cbsnet.data.examples import read_example
from cbsnet.data.sample import Mask, Photo, Sample
from cbsnet.studies.tables import Cell, Column, Table
from cbsnet.training.semantic import SemanticEvaluator

_TOLERANCE = 6  # px
_CENTRELINE = {"precision": "Crack precision", "recall": "Crack recall", "f1": "Crack F1"}


def card_table(
    title: str,
    find: Callable[[Photo], Mask],
    classes: Sequence[str],
    sets: Mapping[str, Sequence[Sample]],
    track: Callable[[Sequence[Sample], str], Iterable[Sample]],
) -> Table:
    columns = [Column("Set"), Column("Photos", 0), *(Column(name, 3) for name in _CENTRELINE.values())]
    for name in classes[1:]:
        columns += [
            Column(f"{name.capitalize()} IoU", 3),
            Column(f"{name.capitalize()} found"),
            Column(f"{name.capitalize()} false"),
        ]
    rows = [
        [name, len(samples), *_cells(find, classes, track(samples, name))] for name, samples in sets.items()
    ]
    notes = [
        f"Precision, recall and F1 are of centrelines, within {_TOLERANCE} px. Scores pool the set.",
        "Found: photos on which part of the class was found, of those that show it. "
        "False: photos on which it was reported, of those that do not show it.",
    ]
    return Table(title, columns, rows, notes)


def _cells(find: Callable[[Photo], Mask], classes: Sequence[str], samples: Iterable[Sample]) -> list[Cell]:
    evaluator = SemanticEvaluator(classes, _TOLERANCE)
    found: list[list[bool]] = [[] for _ in classes]
    false: list[list[bool]] = [[] for _ in classes]
    for sample in samples:
        example, before = read_example(sample), evaluator.confusion.copy()
        evaluator.process(sample, example, find(example.photo))
        confusion = evaluator.confusion - before
        for number in set(range(1, len(classes))) - sample.unlabelled:
            if number in sample.present:
                found[number].append(bool(confusion[number, number]))
            else:
                false[number].append(bool(confusion[:, number].any()))
    scores, has_cracks = evaluator.scores(), found[classes.index("crack")]
    cells: list[Cell] = [scores[f"centreline_{key}"] if has_cracks else None for key in _CENTRELINE]
    for number, name in enumerate(classes[1:], start=1):
        cells += [
            scores["iou"][name] if found[number] else None,
            _count(found[number]),
            _count(false[number]),
        ]
    return cells


def _count(outcomes: Sequence[bool]) -> str | None:
    return f"{sum(outcomes)} of {len(outcomes)}" if outcomes else None
