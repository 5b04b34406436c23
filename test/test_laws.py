import math

import numpy as np
import pytest
from scipy.linalg import solve_continuous_are

from path_tracker import load_path
from path_tracker.analysis.metrics import measure
from path_tracker.lateral import lqr
from path_tracker.lateral.blend import blend
from path_tracker.lateral.law import View
from path_tracker.lateral.pure_pursuit import pure_pursuit
from path_tracker.lateral.stanley import stanley
from path_tracker.parameters.laws import LAWS
from path_tracker.simulation.run import Simulation
from path_tracker.simulation.shapes import arcs
from test.support import (
    BENDS,
    RACER,
    ROVER,
    SEDAN,
    TRACTOR,
    advance,
    route_for,
    started,
    straight,
    tracker_for,
)


def view(error=0.0, heading_error=0.0, curvature=0.0):
    leg = route_for(arcs([(100, curvature)], 0.5), SEDAN).legs[0]
    return View(leg, 10.0, error, heading_error, curvature, speed=10.0, wheelbase=2.7, settling=2.0)


def settings(**changes):
    return tracker_for(
        SEDAN | {name.replace('__', '.'): value for name, value in changes.items()}
    ).parameters


def test_pure_pursuit_matches_the_textbook():
    bearing = -math.asin(1 / 8) - 0.1
    assert pure_pursuit(view(1.0, 0.1), 8.0) == pytest.approx(
        math.atan(2 * 2.7 * math.sin(bearing) / 8)
    )
    assert pure_pursuit(view(curvature=0.04), 8.0) == pytest.approx(math.atan(2.7 * 0.04), abs=1e-4)
    assert view().lookahead(3.0, 0.5, 99) == 8.0


def test_stanley_matches_the_textbook():
    gains = settings(stanley__gain=2, stanley__softening=1, stanley__heading_gain=1).stanley
    assert stanley(view(0.5, 0.1), gains) == pytest.approx(
        -0.1 - math.atan(2 * (0.5 + 2.7 * math.sin(0.1)) / 11)
    )
    assert stanley(view(curvature=-0.04), gains) == pytest.approx(-math.atan(2.7 * 0.04))


@pytest.mark.parametrize('curvature', [0.0, 0.04])
def test_blend_reaches_its_original_figures(curvature):
    original = settings(
        blend__min_lookahead=15,
        blend__lookahead_time=0.3,
        blend__bend_span=0.5,
        blend__feed_forward=False,
        blend__full_lock_error=math.radians(40),
        blend__cross_track_gain=0.15,
    ).blend
    bend = 3 * 0.5 * curvature
    distance, weight = 18 * (1 - 0.5 * bend), 0.7 - 0.4 * bend
    turn = distance * curvature
    ahead, left = (
        (math.sin(turn) / curvature, (1 - math.cos(turn)) / curvature)
        if curvature
        else (distance, 0)
    )
    command = (1 - weight) * (math.atan2(left - 0.5, ahead) - 0.1) + weight * (turn - 0.1)
    expected = 0.6 * (command / math.radians(40) - 0.15 * 0.5)
    assert blend(view(0.5, 0.1, curvature), original, 0.6) == pytest.approx(
        (expected, distance), abs=2e-3
    )


def test_lqr_gains_match_rajamanis_error_model():
    m, inertia, a, b, front, rear, v = 1500, 2400, 1.08, 1.62, 90e3, 110e3, 20
    tracker = tracker_for(
        SEDAN
        | {
            'vehicle.mass': m,
            'vehicle.yaw_inertia': inertia,
            'vehicle.centre_of_mass': b / 2.7,
            'lqr.error_weight': 1,
            'vehicle.front_cornering_stiffness': front,
            'vehicle.rear_cornering_stiffness': rear,
            'lqr.heading_weight': 2,
            'lqr.error_rate_weight': 0.3,
            'lqr.heading_rate_weight': 0.1,
            'lqr.steering_weight': 5,
        }
    )
    moment, turning = b * rear - a * front, a * a * front + b * b * rear
    rates = np.array(
        [
            [0, 1, 0, 0],
            [0, -(front + rear) / m / v, (front + rear) / m, moment / m / v],
            [0, 0, 0, 1],
            [0, moment / inertia / v, -moment / inertia, -turning / inertia / v],
        ]
    )
    to_rear_axle = np.eye(4) - b * np.eye(4, k=2)
    inputs = to_rear_axle @ [[0], [front / m], [0], [a * front / inertia]]
    cost = solve_continuous_are(
        to_rear_axle @ rates @ np.linalg.inv(to_rear_axle), inputs, np.diag([1, 0.3, 2, 0.1]), [[5]]
    )
    assert lqr.gains(
        tracker.pilot.estimator.model, v, 1.0, tracker.parameters.lqr
    ) == pytest.approx((inputs.T @ cost)[0] / 5)


def test_lqr_schedules_its_gain(monkeypatch):
    simulation, solves = started(straight(30), ROVER | {'lateral.controller': 'lqr'}, 5), []
    monkeypatch.setattr(
        lqr,
        'solve_continuous_are',
        lambda *arguments: solves.append(1) or solve_continuous_are(*arguments),
    )
    steps = len(advance(simulation, 8))
    assert 0 < len(solves) < steps / 8


@pytest.mark.parametrize(
    'change',
    [
        *({'lateral.controller': law} for law in LAWS),
        {'stanley.gain': 6},
        {'lateral.responsiveness': 2},
    ],
)
def test_a_live_change_makes_no_step_in_the_steering(change):
    simulation = started(
        arcs([(30, 0), (400, 0.01)], 1, easing=20),
        SEDAN | {'lateral.controller': 'stanley', 'limits.max_speed': 15},
        10,
    )
    simulation.plant.y += 0.3
    before = advance(simulation, 0.7)
    simulation.tracker.set_parameters(change)
    assert (
        abs(simulation.step().steering_angle - before[-1].steering_angle) < 0.003
    )  # the rate limit would allow 0.01
    assert abs(advance(simulation, 6)[-1].lateral_error) < 0.05


@pytest.mark.parametrize('law', LAWS)
@pytest.mark.parametrize(
    ('track', 'vehicle', 'error'),
    [('small_circuit', RACER, 0.15), ('field_rows', TRACTOR, 0.3), ('parking', SEDAN, 0.25)],
)
def test_every_law_works_untuned_at_every_scale(law, track, vehicle, error):
    run = Simulation(load_path(track), vehicle | {'lateral.controller': law}).run()
    assert run.finished
    assert measure(run)['max_lateral_error'] < error


def test_a_stream_of_unrelated_changes_does_not_hold_the_steering():
    simulation = Simulation(BENDS, ROVER | {'lateral.controller': 'stanley'})
    for tick in range(200):
        simulation.tracker.set_parameters({'limits.max_speed': 1 + tick / 1000})
        assert abs(simulation.step().lateral_error) < 0.1


DISTURBANCES = {'crosswind': 20, 'banking': 0.1, 'tyre_stiffness': 0.65, 'payload': 500}


@pytest.mark.parametrize('track', ['lane_change', 'circuit'])
@pytest.mark.parametrize(
    'changes',
    [
        *(
            {'lateral.controller': law, f'simulator.{name}': value}
            for law in ('mpc', 'lqr')
            for name, value in DISTURBANCES.items()
        ),
        *(
            {'lateral.controller': law, 'limits.max_speed': 14}
            for law in ('stanley', 'pure_pursuit', 'blend')
        ),
    ],
    ids=lambda changes: '-'.join(map(str, changes.values())),
)
def test_a_sedan_holds_the_road_vehicle_bar(track, changes):
    run = Simulation(load_path(track), SEDAN | changes).run()
    assert run.finished
    assert measure(run)['max_lateral_error'] < 0.3
    assert measure(run)['mean_lateral_error'] < 0.1
