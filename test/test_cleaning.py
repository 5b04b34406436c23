import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from path_tracker import InputError, Path
from path_tracker.path.leg import Leg
from path_tracker.simulation.run import Simulation
from path_tracker.simulation.shapes import arcs
from test.support import BENDS, PI, ROVER, SEDAN, distances, driven, route_for, straight

RADIUS = 0.33 / math.tan(0.41)  # the rover's


def filled(corners, spacing):
    corners = np.array(corners, float)
    sides = (
        np.linspace(a, b, max(round(math.dist(a, b) / spacing), 1), endpoint=False)
        for a, b in zip(corners, corners[1:], strict=False)
    )
    return np.vstack([*sides, corners[-1:]])


def samples(route):
    return np.vstack([leg.table[:2].T for leg in route.legs])


def in_order(waypoints, line, reach):
    """Whether each waypoint is within reach of a place on the line, no earlier than the last one's."""
    start = 0
    for near in KDTree(line).query_ball_point(waypoints, reach):
        if not (later := [index for index in near if index >= start]):
            return False
        start = min(later)
    return True


@st.composite
def routes(draw):
    """Clicked corners of any size and angle, as they are or filled in, with or without noise."""
    random, count = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(2, 12))
    steps = random.uniform(0.3, draw(st.sampled_from([2, 6, 30])), count)
    corners = np.cumsum(
        np.append(0, steps * np.exp(1j * np.cumsum(random.uniform(-PI, PI, count))))
    )
    xy = filled(
        np.column_stack([corners.real, corners.imag]), draw(st.sampled_from([0.05, 0.3, 99]))
    )
    return xy + random.normal(0, draw(st.sampled_from([0, 0.01])), xy.shape)


CLOSE_CORNERS = [
    (0, 0),
    (6, 0),
    (5, 4),
    (1, 7),
    (-3, 4),
    (-3, -1),
    (1, -4),
    (5.4, -3),
    (5.1, -0.7),
    (10, -1),
]


@settings(max_examples=500)
@given(routes())
@example(filled(CLOSE_CORNERS, 0.1))
def test_cleaning_passes_every_waypoint_in_order_and_goes_nowhere_else(xy):
    try:
        route = route_for(xy)
    except InputError as error:
        assert 'would miss it' in str(error)
        return
    assert in_order(xy, samples(route), 2 * RADIUS + 0.04)
    longest = np.hypot(*np.diff(xy, axis=0).T).max()  # a curve may bow between its samples
    assert distances(samples(route)[::5], xy).max() < max(2 * RADIUS, longest / 10)


def test_a_loop_between_close_corners_is_kept():
    route = route_for(filled(CLOSE_CORNERS, 0.1))
    assert (len(route.legs), route.length) == (1, pytest.approx(40.4, abs=2))


def test_a_stretch_that_cleaning_would_drop_is_refused():
    xy = straight(30, 0.1).xy
    with pytest.raises(InputError, match=r'waypoint \d+ at .* limit for this vehicle is 1.52 m'):
        route_for(np.vstack([xy[:200], xy[100:]]))


def test_a_stray_fix_is_dropped_with_a_warning_unless_it_has_a_job():
    xy = BENDS.xy.copy()
    xy[50] += 20
    route = route_for(xy)
    assert (route.length, route.warnings()[0][:20]) == (
        pytest.approx(14, abs=0.01),
        'left out waypoint 50',
    )
    with pytest.raises(InputError, match='waypoint 50'):
        route_for(Path(xy, hold=np.arange(len(xy)) == 50))


def test_a_spur_among_sparse_waypoints_is_visited():
    xy = np.array([(0, 0), (5, 0), (10, 0), (15, 0), (17, 30), (20, 0), (25, 0), (30, 0)])
    assert distances(xy, samples(route_for(xy))).max() < 1.2 * RADIUS


@pytest.mark.parametrize('spacing', [99, 0.1])
@pytest.mark.parametrize('degrees', [100, 119, 121, 136, -150, 170])
def test_waypoints_that_double_back_are_a_corner(degrees, spacing):
    end = 10 + 10 * np.exp(1j * math.radians(degrees))
    corners = [(0, 0), (10, 0), (end.real, end.imag)]
    run = Simulation(Path(filled(corners, spacing)), ROVER).run()
    assert (run.finished, run.route.tight) == (True, [])
    assert run.log.speed.min() > -0.01
    assert distances(driven(run), corners).max() < 1.4 * RADIUS
    assert distances([(10, 0)], driven(run)[run.log.speed > 0.1]).max() < 1.8 * RADIUS


def test_sparse_waypoints_reverse_only_if_they_say_so():
    there_and_back, north = [(0, 0), (0, 10), (0, 0)], np.full(3, PI / 2)
    assert (
        len(route_for(there_and_back).legs)
        == len(route_for(Path(there_and_back, np.zeros(3))).legs)
        == 1
    )
    assert len(route_for(Path(there_and_back, north)).legs) == 2
    assert len(route_for(Path(there_and_back, speed=[1, 1, -1])).legs) == 2


@pytest.mark.parametrize('degrees', [147, 168, -174])
def test_a_waypoint_that_crowds_a_hairpin_gives_way_to_the_turn(degrees):
    near = 5 + 0.4 * np.exp(1j * math.radians(degrees))
    far = near + 5 * np.exp(1j * math.radians(degrees + 30))
    run = Simulation(
        Path([(0, 0), (5, 0), (near.real, near.imag), (far.real, far.imag)]), ROVER
    ).run()
    assert (run.finished, run.route.tight) == (True, [])


@pytest.mark.parametrize('beyond', [0.5, 2.0, 4.0])
def test_beyond_a_fold_the_place_is_its_tip(beyond):
    s = np.arange(101) * 0.1
    leg = Leg(np.array([5 - abs(s - 5), 0 * s, np.where(s > 5.01, PI, 0), 0 * s]), 0.1)
    place = leg.locate(5 + beyond, 0.0, near=4.9)
    assert (place.station, abs(place.error)) == pytest.approx((5, beyond))


def test_a_short_shunt_between_long_straights_is_a_cusp():
    assert len(route_for(arcs([(5, 0), (0.25, 1), (-0.25, -1), (-5, 0)], 0.02).xy).legs) == 2


def slipped(path, back, aside=0.0):
    """The fix slides back over ten points, and the path carries on from there."""
    middle, facing = len(path) // 2, np.exp(1j * path.yaw[len(path) // 2])
    slide = np.linspace(0, 1, 11)[1:] * complex(-back, aside) * facing
    points = path.xy @ (1, 1j)
    points = np.concatenate(
        [points[: middle + 1], points[middle] + slide, points[middle + 1 :] + slide[-1]]
    )
    return np.column_stack([points.real, points.imag])


@pytest.mark.parametrize(('values', 'size'), [(ROVER, 1), (SEDAN, 3)])
@pytest.mark.parametrize(
    ('back', 'aside', 'curvature'), [(0.15, 0, 0), (0.5, 0, 0), (0.4, 0.1, 0), (0.4, 0, 0.1)]
)
def test_a_lone_slip_is_not_a_leg(values, size, back, aside, curvature):
    path = arcs([(10 * size, curvature / size**2)], 0.05 * size)
    route = route_for(slipped(path, back * size, aside * size), values)
    assert (len(route.legs), route.length) == (
        1,
        pytest.approx((10 - back) * size, abs=0.05 * size),
    )


@pytest.mark.parametrize('sign', ['speed', 'standstill', 'hold'])
def test_a_short_straight_reverse_is_kept_if_it_is_meant(sign):
    xy = slipped(straight(10, 0.05), 0.5)
    reversing, tip = np.abs(np.arange(len(xy)) - 105.5) < 5, np.arange(len(xy)) == 100
    columns = {
        'speed': {'speed': np.where(reversing, -1, 1)},
        'standstill': {'speed': np.where(tip, np.inf, 1)},
        'hold': {'hold': 2.0 * tip},
    }
    assert len(route_for(Path(xy, **columns[sign])).legs) == 3


@pytest.mark.parametrize(
    ('count', 'words'), [(10_000, 'changes direction 19,999 times'), (20_000, 'too many to clean')]
)
def test_too_many_cusps_are_refused(count, words):
    x = np.tile([0, 0.5, 1, 1.5, 2, 1.5, 1, 0.5], count)
    with pytest.raises(InputError, match=words):
        route_for(np.column_stack([x, 0 * x]))


def test_a_run_that_skips_part_of_its_path_is_not_finished():
    simulation = Simulation(straight(20), ROVER)
    simulation.plant.reset(12.0, 0.0, 0.0)
    run = simulation.run()
    assert (run.finished, run.reason) == (False, 'it passed 12.0 m from waypoint 0')


def test_nor_is_one_that_leaves_out_a_repeated_lap():
    simulation = Simulation(arcs([(8 * PI, 0.5)], 0.1), ROVER)
    simulation.tracker.resume_from(126)
    assert simulation.run().reason.startswith('it drove only 12.')
