"""The vehicle model, against textbook equations that are integrated independently."""

import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from path_tracker.numerics import ARRAYS, FLOATS
from path_tracker.vehicle.model import Calibration, Motion
from test.support import SEDAN, tracker_for

MASS, INERTIA, FRONT, REAR, A, B = 1500, 2400, 90e3, 110e3, 1.08, 1.62
PHYSICS = {
    'vehicle.mass': MASS,
    'vehicle.yaw_inertia': INERTIA,
    'vehicle.centre_of_mass': B / (A + B),
    'vehicle.front_cornering_stiffness': FRONT,
    'vehicle.rear_cornering_stiffness': REAR,
    'vehicle.tyre_saturation': 0,
}


def model(**changes):
    plain = tracker_for(SEDAN | PHYSICS).pilot.estimator.model
    return plain._replace(calibration=plain.calibration._replace(**changes))


def drive(model, motion, steering, seconds, dt=0.002):
    for _ in range(round(seconds / dt)):
        motion = model.roll(motion, steering, 0.0, dt)
    return motion


@pytest.mark.parametrize(('speed', 'ahead', 'push'), [(8, 0, 0), (25, 0, 0.5), (15, 2.0, -0.3)])
def test_a_step_of_steering_matches_newtons_laws_at_the_centre_of_mass(speed, ahead, push):
    def rates(_, state):
        _, _, yaw, sway, yaw_rate = state
        front = FRONT * (0.02 - (sway + A * yaw_rate) / speed)
        rear = -REAR * (sway - B * yaw_rate) / speed
        velocity = complex(speed, sway + (ahead - B) * yaw_rate) * np.exp(1j * yaw)
        lateral = (front + rear) / MASS + push - speed * yaw_rate
        return velocity.real, velocity.imag, yaw_rate, lateral, (A * front - B * rear) / INERTIA

    x, y, yaw, sway, yaw_rate = solve_ivp(rates, (0, 0.4), [0] * 5, rtol=1e-9, atol=1e-12).y[:, -1]
    start = Motion(speed=speed, servo=0.02, side_push=push)
    end = drive(model(pose_ahead=ahead), start, 0.02, 0.4)
    assert (end.x, end.y, end.yaw, end.curvature * speed, end.slip * speed) == pytest.approx(
        (x, y, yaw, yaw_rate, sway - B * yaw_rate), rel=0.02
    )


@pytest.mark.parametrize('speed', [-1.0, 0.5, 20.0])
def test_the_steady_state_is_where_the_motion_settles(speed):
    vehicle = model(tyre_saturation=0.5)
    gear, curvature = int(math.copysign(1, speed)), 0.01
    slip, tangent = vehicle.steady(curvature, speed**2, 0.0, 0.0, gear)
    end = drive(vehicle, Motion(speed=speed), math.atan(tangent), 4)
    assert (end.curvature, end.slip) == pytest.approx((curvature, slip), rel=1e-3)


def test_braking_loads_the_front_and_so_needs_less_steering():
    braking, coasting = (model().steady(0.01, 400, each, 0.0, 1) for each in (-3.0, 0.0))
    assert braking[0] == pytest.approx(coasting[0] / (1 - 0.04 * 3), rel=1e-3)
    assert braking[1] < coasting[1]


def test_play_and_dead_band_are_crossed_before_the_wheels_turn_back():
    vehicle, motion = model(steering_play=0.04, steering_dead_band=0.01), Motion()
    angles = []
    for command in (0.2, 0.15, 0.1, 0.15, 0.2):
        motion = drive(vehicle, motion, command, 3)
        angles.append(vehicle.wheel_angle(motion.servo, motion.flank))
    assert angles == pytest.approx([0.17, 0.17, 0.13, 0.13, 0.17], abs=5e-4)


def test_the_servo_lags_and_is_no_faster_than_its_lock_time():
    slow = model(steering_time_constant=0.2, steering_lock_time=3.0)
    assert drive(slow, Motion(), 0.6, 1).servo == pytest.approx(0.2, rel=0.01)
    assert drive(slow, Motion(), 0.01, 0.2).servo == pytest.approx(
        0.01 * (1 - 1 / math.e), rel=0.01
    )


@pytest.mark.parametrize('softening', [-0.3, 0.0, 0.6])
def test_the_steering_curve_and_its_inverse(softening):
    vehicle = model(
        steering_gain=0.9,
        steering_offset=0.02,
        steering_asymmetry=0.2,
        steering_softening=softening,
    )
    assert vehicle.wheel_angle(0.6) == pytest.approx(0.02 + 0.9 * 0.6 * 1.2 / (1 + softening))
    assert vehicle.wheel_angle(-0.6) == pytest.approx(0.02 - 0.9 * 0.6 * 0.8 / (1 + softening))
    for linkage in np.linspace(-0.55, 0.55, 12):
        assert vehicle.linkage_for(vehicle.wheel_angle(linkage)) == pytest.approx(linkage, abs=1e-3)


@pytest.mark.parametrize(('yaw', 'speed'), [(0, 2), (math.pi, 2), (0, -2), (math.pi / 2, 2)])
def test_a_slope_slides_it_downhill_whichever_way_it_goes_across(yaw, speed):
    end = drive(model(), Motion(yaw=yaw, speed=speed, slope_y=0.05), 0.0, 1)
    assert end.y - speed * math.sin(yaw) == pytest.approx(0.1 * abs(math.cos(yaw)), abs=1e-6)


def test_a_late_pose_is_where_the_vehicle_was():
    vehicle = model(pose_delay=0.1, pose_ahead=1.0, heading_offset=0.2)
    then = drive(vehicle, Motion(speed=10.0), 0.05, 3)
    now = drive(vehicle, then, 0.05, 0.1)
    reading = vehicle.sense(now)
    back = complex(then.x - now.x, then.y - now.y) * np.exp(-1j * (now.yaw + 0.2))
    assert (reading.along, reading.across, reading.yaw) == pytest.approx(
        (back.real, back.imag, then.yaw), abs=5e-4
    )


def test_columns_give_what_floats_do():
    vehicle, random = model(steering_play=0.02), np.random.default_rng(0)
    motion = Motion(*random.normal(0, 0.02, len(Motion._fields)))._replace(speed=6.0)
    columns = vehicle._replace(
        calibration=Calibration(*np.outer(vehicle.calibration, [1, 1])), maths=ARRAYS
    )
    moved = columns.advance(
        Motion(*np.outer(motion, [1, 1])), np.full(2, 0.1), np.full(2, 7.0), 0.02
    )
    assert np.array(moved)[:, 1] == pytest.approx(vehicle.advance(motion, 0.1, 7.0, 0.02))


def test_tyres_soften_as_stated_and_then_saturate():
    front, rear = model(tyre_saturation=1 / 3 / 0.8**2, rear_grip=1.1).axles(0.0)
    assert (front.grip, rear.grip) == pytest.approx((0.8 * 9.81, 0.88 * 9.81), rel=1e-5)
    linear = MASS * B / (A + B) * 0.981 / FRONT  # at 0.1 g
    assert front.angle(0.981, FLOATS) / linear - 1 == pytest.approx(0.1**2 / 3 / 0.8**2, rel=0.02)
    assert front.secant(2.0, FLOATS) * 2.0 == pytest.approx(front.grip)
