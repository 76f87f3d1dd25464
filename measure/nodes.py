"""Where branches truly end: thinning stops short of a tip, and puts a sharp fork where its arms part."""

import numpy as np

from measure.curves import Floats
from measure.groups import Groups, Ints
from measure.lines import Points, Strips, across, as_points, as_xy, dot
from measure.sheet import Sheet
from measure.skeleton import Skeleton

_FARTHEST_MOVE = 10  # radii; forks sharper than about 8° stay where thinning put them
_TIP_STEP = 0.25  # px


def place_nodes(sheet: Sheet, skeleton: Skeleton, cores: Strips) -> Points:
    """The skeleton's points, with its tips and junctions moved to where the cores of its paths lead."""
    groups, places = cores.groups, skeleton.points.copy()
    nodes, rows = skeleton.paths.ends[groups.labels], np.column_stack([groups.firsts, groups.lasts])
    is_tip = skeleton.degrees[nodes] == 1
    spans = np.where(is_tip, 2, np.rint(8 + 2 * skeleton.radii[nodes]).astype(np.intp))
    starts = cores.points[rows]
    headings = np.sign(starts - cores.points[rows + np.minimum(spans, groups.counts[:, None] - 1) * (1, -1)])
    if len(tips := nodes[is_tip]):
        reach = abs(places[tips] - starts[is_tip]) + skeleton.radii[tips] + cores.widths[rows[is_tip]] + 2
        places[tips] = _tips(sheet, starts[is_tip], headings[is_tip], reach, skeleton.panels[tips])
    if not is_tip.all():
        junctions, meeting = np.unique(nodes[~is_tip], return_inverse=True)
        moves = _moves(starts[~is_tip] - places[nodes[~is_tip]], headings[~is_tip], meeting)
        ways = across(places[junctions], moves, np.linspace(0, 1, 9)[:, None])
        is_inside = sheet.coverage(*ways, skeleton.panels[junctions]).min(axis=0) >= 0.5
        places[junctions] += moves * (is_inside & (abs(moves) < _FARTHEST_MOVE * skeleton.radii[junctions]))
        _meet_halfway(skeleton, places)
    return places


def _meet_halfway(skeleton: Skeleton, places: Points) -> None:
    """The two forks of a sharp crossing may have moved past each other, which would count a stretch twice."""
    ends = skeleton.paths.ends
    before, after = np.diff(skeleton.points[ends])[:, 0], np.diff(places[ends])[:, 0]
    crossed = ends[(skeleton.degrees[ends] > 2).all(axis=1) & (dot(before, after) < 0)]
    places[crossed] = places[crossed].mean(axis=1, keepdims=True)


def _tips(sheet: Sheet, starts: Points, headings: Points, reach: Floats, panels: Ints) -> Points:
    """Where the lines leave the mask, if carried straight on."""
    rays = Groups.sized(np.ceil(reach / _TIP_STEP).astype(np.intp) + 1)
    # Three rays side by side do not slip out between the steps of a thin diagonal.
    abreast = starts + np.array([[-0.4j], [0], [0.4j]]) * headings
    ahead = across(abreast[:, rays.owners], rays.spread(headings), _TIP_STEP * rays.places)
    coverage = sheet.coverage(*ahead, rays.spread(panels)).max(axis=0)
    coverage[rays.lasts] = 0
    outside = rays.span(coverage < 0.5)[0][rays.firsts]
    overshoot = (0.5 - coverage[outside]) / np.maximum(coverage[outside - 1] - coverage[outside], 1e-12)
    return starts + headings * _TIP_STEP * np.maximum(outside - rays.firsts - overshoot, 0.5)


def _moves(starts: Points, headings: Points, meeting: Ints) -> Points:
    """From each junction to the point nearest to the lines of its arms, which `meeting` assigns to it."""
    stiffness = np.tile(0.001 * np.eye(2), (meeting.max() + 1, 1, 1))  # holds it still between parallel arms
    sideways = np.eye(2) - as_xy(headings)[:, None] * as_xy(headings)[..., None]
    np.add.at(stiffness, meeting, sideways)
    np.add.at(pull := np.zeros((len(stiffness), 2, 1)), meeting, sideways @ as_xy(starts)[..., None])
    return as_points(np.linalg.solve(stiffness, pull)[..., 0])
