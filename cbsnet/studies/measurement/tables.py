"""The benchmark's tables."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from cbsnet.studies.measurement import crowds, scenes
from cbsnet.studies.measurement.awkward import FORMS, SHARP_FORMS
from cbsnet.studies.measurement.methods import METHODS
from cbsnet.studies.measurement.profiles import Profile, held_out
from cbsnet.studies.measurement.strokes import Case, hairlines, single_cracks
from cbsnet.studies.tables import Column, Table
from measure import find_marker, measure_cracks
from measure.curves import Floats

LENGTH, MEAN_WIDTH, MAX_WIDTH = range(3)


def _table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    return Table(title, list(map(Column, header)), rows)


def errors(cases: Sequence[Case], method: str) -> Floats:
    """For each case, the absolute error of the length in %, and of the mean and maximum widths in px."""
    true = np.array([(case.length, case.mean_width, case.max_width) for case in cases])
    wrong = abs(np.array([METHODS[method](case) for case in cases]) - true)
    wrong[:, LENGTH] *= 100 / true[:, LENGTH]
    return wrong


def _cell(values: Floats) -> str:
    return f"{values.mean():.2f} ({values.max():.2f})"


def _rows(cases: Sequence[Case], labels: dict[int, str]) -> list[list[str]]:
    by_method = [errors(cases, method) for method in METHODS]
    return [[label, *(_cell(wrong[:, size]) for wrong in by_method)] for size, label in labels.items()]


def drawn_table(count: int, rng: Generator) -> Table:
    from_mask = {LENGTH: "Length, %", MEAN_WIDTH: "Mean width, px", MAX_WIDTH: "Maximum width, px"}
    from_photo = {MEAN_WIDTH: "Hairlines: mean width, px", MAX_WIDTH: "Hairlines: maximum width, px"}
    rows = _rows(list(single_cracks(count, rng)), from_mask) + _rows(list(hairlines(count, rng)), from_photo)
    return _table(f"Synthetic cracks, {count} of each kind", ["Mean error (worst)", *METHODS], rows)


def awkward_table(count: int, rng: Generator) -> Table:
    rows = []
    for form, draw in (FORMS | SHARP_FORMS).items():
        cases = [draw(rng) for _ in range(count)]
        by_method = [errors(cases, method) for method in METHODS]
        widths = [_cell(by_method[-1][:, size]) for size in (MEAN_WIDTH, MAX_WIDTH)]
        rows.append([form, *(_cell(wrong[:, LENGTH]) for wrong in by_method), *widths])
    header = [
        "Mean error (worst)",
        *(f"{name}: length, %" for name in METHODS),
        "Ours: mean width, px",
        "Ours: maximum, px",
    ]
    return _table(f"Synthetic awkward forms, {count} of each", header, rows)


def marker_table(count: int, rng: Generator) -> Table:
    rows = []
    for tilt in (0, 30, 45):
        wrong = []
        for scene in (scenes.tilted_scene(tilt, rng) for _ in range(count)):
            (flat,) = measure_cracks(scene.mask, mm_per_px=scene.mm_per_px)
            (ours,) = measure_cracks(scene.mask, mm_per_px=find_marker(scene.photo, scenes.MARKER_MM))
            true = np.array([scenes.CRACK_LENGTH_MM, scenes.CRACK_LENGTH_MM, scenes.CRACK_WIDTH_MM])
            wrong.append(100 * abs(np.array([flat.length_mm, ours.length_mm, ours.mean_width_mm]) / true - 1))
        rows.append([f"{tilt}° tilt", *map(_cell, np.transpose(wrong))])
    header = ["Mean error (worst), %", "One factor k: length", "Ours: length", "Ours: mean width"]
    return _table(f"Synthetic scenes with a marker, {count} at each tilt", header, rows)


def profile_tables(profiles: Sequence[Profile]) -> list[Table]:
    cases, sites = [profile.case() for profile in profiles], [profile.site for profile in profiles]
    true = np.array([case.mean_width for case in cases])
    cracks = [measure_cracks(case.mask, case.photo)[0] for case in cases]
    measured, bounds = np.array([(crack.mean_width_px, crack.width_uncertainty_px) for crack in cracks]).T
    wrong = abs(measured - true)
    others = [errors(cases, method)[:, MEAN_WIDTH] for method in list(METHODS)[:-1]]
    subsets = {"All": true > 0, **{site: np.array(sites) == site for site in sorted(set(sites))}}
    subsets |= {"Under 1 px": true < 1, "1 to 3 px": (true >= 1) & (true < 3), "3 px and more": true >= 3}
    rows = [
        [
            f"{name} ({chosen.sum()})",
            *(f"{each[chosen].mean():.3f}" for each in (*others, wrong)),
            f"{(wrong <= bounds)[chosen].mean():.1%}",
        ]
        for name, chosen in subsets.items()
        if chosen.any()
    ]
    refits = []
    for name, groups in (("Spots", [profile.group for profile in profiles]), ("Sites", sites)):
        wrong, limits = held_out(measured, true, bounds, groups)
        refits.append(
            [f"{name} ({len(set(groups))} groups)", f"{wrong.mean():.3f}", f"{(wrong <= limits).mean():.1%}"]
        )
    noted = sum(bool(crack.note) for crack in cracks)
    title = f"Real profiles; {noted} could not be read, and count with their mask's width"
    return [
        _table(title, ["Mean error, px", *METHODS, "Within our uncertainty"], rows),
        _table(
            "Real profiles, each group with constants refitted on the others",
            ["Held out", "Mean error, px", "Within the uncertainty"],
            refits,
        ),
    ]


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _seconds_of_each(mask: NDArray[np.bool_]) -> list[float]:
    """Of each method, and then of ours with a photo."""
    alone, with_photo = Case(mask, 0, 0, 0), Case(mask, 0, 0, 0, crowds.drawn_photo(mask))
    works = [*(partial(method, alone) for method in METHODS.values()), partial(METHODS["Ours"], with_photo)]
    return list(map(_seconds, works))


def _timings(label: str, masks: Iterable[NDArray[np.bool_]]) -> list[str]:
    seconds = np.array(list(map(_seconds_of_each, masks)))
    lead = seconds[:, 1] / seconds[:, 2]
    spread = f"{np.median(lead):.1f}×" + (f" ({lead.min():.1f}×)" if len(lead) > 1 else "")
    return [label, *(f"{mean:.3f}" for mean in seconds.mean(axis=0)), spread]


def speed_table(count: int, real_masks: Iterable[NDArray[np.bool_]] | None, rng: Generator) -> Table:
    drawn = {f"{n:,} synthetic cracks": crowds.many_cracks(n, rng) for n in (count // 10, count)}
    drawn[f"A synthetic net of {count // 10:,} cells"] = crowds.map_cracking(count // 10, rng)
    drawn[f"About {count:,} synthetic specks"] = crowds.specks(count, rng)
    rows = [_timings(label, [mask]) for label, mask in drawn.items()]
    if real_masks is not None:
        rows.insert(0, _timings("The masks given", real_masks))
    ours = ["Ours, with a drawn photo", "Ours against pixel count: median (least)"]
    return _table("Speed", ["Seconds for a mask", *METHODS, *ours], rows)
