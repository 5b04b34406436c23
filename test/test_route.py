import numpy as np
import pytest

from path_tracker import InputError, Path
from path_tracker.simulation.shapes import arcs
from test.support import BENDS, PI, ROVER, SEDAN, distances, route_for, straight

FINE = arcs([(3, 0), (3, 0.5), (2, 0), (3, -0.6), (3, 0)], 0.01, easing=0.6)


def samples(route):
    return np.vstack([leg.table[:2].T for leg in route.legs])


def test_a_circle_has_its_length_heading_and_curvature():
    (leg,) = route_for(arcs([(3 * PI, 0.5)], 0.1)).legs
    assert leg.length == pytest.approx(3 * PI, abs=1e-3)
    assert leg.heading == pytest.approx(leg.stations / 2, abs=1e-3)
    assert leg.curvature == pytest.approx(0.5, abs=0.005)
    assert leg.locate(1.5, 2.0, near=2.0) == pytest.approx((PI, 0.5, PI / 2, 0.5), abs=2e-3)


@pytest.mark.parametrize('spacing', [0.001, 0.02, 0.1, 0.3])
@pytest.mark.parametrize('easing', [0.0, 0.6])
def test_a_clean_path_stays_put_to_the_millimetre(spacing, easing):
    path = arcs([(3, 0), (3, 0.5), (2, 0), (3, -0.6), (3, 0)], spacing, easing)
    (leg,) = route_for(path).legs
    errors = [leg.locate(x, y, spacing * index).error for index, (x, y) in enumerate(path.xy)]
    assert np.abs(errors).max() < 1e-3
    assert np.abs(leg.table[:2, [0, -1]].T - path.xy[[0, -1]]).max() < 1e-3


def test_points_100_m_apart_on_a_curve_stay_a_curve():
    (leg,) = route_for(arcs([(2000, 0.001)], 100), SEDAN).legs
    assert leg.curvature == pytest.approx(0.001, rel=0.05)


def rough(kind):
    xy, random = BENDS.xy.copy(), np.random.default_rng(0)
    if kind == 'repeated':
        return np.repeat(xy, random.integers(1, 4, len(xy)), axis=0)
    if kind == 'standstill':
        xy = xy[np.sort(np.r_[np.arange(len(xy)), [0] * 50, [60] * 200, [len(xy) - 1] * 50])]
        return xy + random.normal(0, 0.004, xy.shape)
    if kind == 'jitter':
        return FINE.xy + random.normal(0, 0.02, FINE.xy.shape)
    if kind == 'staircase':
        return np.round(FINE.xy / 0.05) * 0.05
    if kind == 'dropout':
        return np.delete(xy, np.r_[5:25, 40:48], axis=0)
    order = {
        'swapped': [*range(50), 51, 50, *range(52, len(xy))],
        'block reversed': [*range(50), 53, 52, 51, 50, *range(54, len(xy))],
        'block early': [*range(40), 50, 51, 52, *range(40, 50), *range(53, len(xy))],
        'row far early': [*range(20), 110, *range(20, 110), *range(111, len(xy))],
    }
    if kind in order:
        return xy[order[kind]]
    xy[-1] = {'goal beside': xy[-1] + (0.0, 0.08), 'goal behind': xy[-3] + 0.01}[kind]
    return xy


@pytest.mark.parametrize(
    'kind',
    [
        'repeated',
        'standstill',
        'jitter',
        'staircase',
        'dropout',
        'swapped',
        'block reversed',
        'block early',
        'row far early',
        'goal beside',
        'goal behind',
    ],
)
def test_rough_input_gives_one_calm_leg(kind):
    route = route_for(rough(kind))
    assert len(route.legs) == 1
    assert distances(samples(route), FINE.xy).max() < 0.045
    assert route.length == pytest.approx(14, abs=0.25)
    assert np.abs(route.legs[0].curvature).max() < 0.75


@pytest.mark.parametrize('seed', range(5))
def test_a_fix_that_keeps_slipping_back_makes_no_cusp(seed):
    random, slips = np.random.default_rng(seed), np.zeros((len(FINE), 2))
    for start in range(100, 1300, 110):
        back = FINE.xy[start] - FINE.xy[start + 1]
        slips[start : start + 8] = random.uniform(1, 3.5) * back + random.normal(0, 0.005, 2)
    xy = FINE.xy + np.cumsum(slips, axis=0) + random.normal(0, 0.003, slips.shape)
    assert len(route_for(xy).legs) == 1


def test_utm_coordinates_lose_nothing():
    far = route_for(BENDS.xy + (691_000.0, 5_334_000.0)).legs[0]
    assert far.curvature == pytest.approx(route_for(BENDS.xy).legs[0].curvature, abs=1e-4)


@pytest.mark.parametrize('spacing', [None, 0.05])
@pytest.mark.parametrize(
    'corners', [[(0, 0), (10, 0), (10, 10), (0, 10)], [(0, 0), (20, 0), (40, 7), (60, 0), (65, 15)]]
)
def test_far_apart_corners_give_straight_legs_and_drivable_turns(corners, spacing):
    xy = np.array(corners, dtype=float)
    if spacing:
        xy = np.vstack(
            [
                np.linspace(a, b, round(np.hypot(*(b - a)) / spacing), endpoint=False)
                for a, b in zip(xy, xy[1:], strict=False)
            ]
            + [xy[-1]]
        )
    route = route_for(xy)
    away = np.linalg.norm(samples(route)[:, None] - np.array(corners), axis=2).min(axis=1) > 2
    assert distances(samples(route)[away], corners).max() < 0.002
    assert not route.tight


@pytest.mark.parametrize('with_yaw', [True, False])
@pytest.mark.parametrize('noise', [0.0, 0.003])
def test_cusps_come_from_geometry(with_yaw, noise):
    path = arcs([(2, 0), (1, 0.8), (-0.4, -0.8), (1, 0.8), (-2, 0)], 0.02)
    xy = path.xy + np.random.default_rng(0).normal(0, noise, path.xy.shape)
    route = route_for(Path(xy, path.yaw if with_yaw else None))
    assert [leg.length for leg in route.legs] == pytest.approx(
        [3, 0.4, 1, 2], abs=0.002 + 10 * noise
    )
    assert route.gear == int(with_yaw)


def test_rows_two_turning_radii_apart_get_a_half_circle():
    (leg,) = route_for([(0, 0), (10, 0), (10, 1.8), (0, 1.8)]).legs
    assert np.abs(leg.curvature).max() < 1 / 0.76


def test_short_legs_of_coarse_points_are_all_kept():
    path = arcs([(10, 0), (5, 0.16), (-3, -0.16), (4, 0.16), (-2, -0.16), (10, 0)], 1.0)
    lengths = [leg.length for leg in route_for(path.xy, SEDAN).legs]
    assert lengths == pytest.approx([15, 3, 4, 2, 10], abs=0.01)


def test_orientations_count_only_where_they_mean_something():
    west = -straight(5).xy
    assert route_for(arcs([(-5, 0.1)], 0.1)).gear == -1
    assert route_for(Path(west, np.r_[np.zeros(len(west) - 1), PI])).gear == 0
    assert route_for(Path(west, np.full(len(west), PI))).gear == 1
    assert route_for(Path(BENDS.xy, BENDS.yaw - PI / 2)).gear == 0


def test_a_bend_that_is_too_tight_is_named():
    (warning,) = route_for(arcs([(3, 0), (0.4 * PI, 2.5), (3, 0)], 0.05)).warnings()
    assert 'tighter than the vehicle can turn at (3.4' in warning


@pytest.mark.parametrize(
    ('path', 'words'),
    [
        (Path([(0, 0), (np.nan, 1)]), 'position of point 1'),
        (Path([(0, 0), (1, 1)], yaw=[0, np.inf]), 'yaw of point 1'),
        (Path(np.zeros((1_000_001, 2))), 'limit is 1,000,000'),
        (Path([(0, 0), (1e8, 0)]), 'km long'),
    ],
)
def test_bad_paths_are_refused(path, words):
    with pytest.raises(InputError, match=words):
        route_for(path)


@pytest.mark.parametrize('path', [straight(5), arcs([(3, 0.5), (-3, 0)], 0.1)])
def test_only_a_path_that_comes_back_can_loop(path):
    with pytest.raises(InputError, match=r'path\.loop'):
        route_for(path, ROVER | {'path.loop': True})
