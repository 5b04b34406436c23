"""The MPC, against the programme and the poles that docs/theory.md states."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import minimize

from path_tracker.lateral import mpc, programme
from path_tracker.lateral.law import SolveError
from path_tracker.lateral.programme import STEPS
from path_tracker.simulation.run import Simulation
from path_tracker.simulation.shapes import arcs
from test.support import BENDS, ROVER, SEDAN, assert_follows, plant_with, started, straight


def situation_with(dt=0.02, **calibration):
    situation = started(straight(100), SEDAN, 1).tracker.pilot.lateral.steering.situation
    model = situation.model._replace(
        calibration=situation.model.calibration._replace(**calibration)
    )
    return situation._replace(model=model, stiffness=model.stiffness(0.0, 0.0), dt=dt)


def test_a_and_b_are_a_step_of_newtons_laws():
    mass, inertia, front, rear, a, b, speed, lag = 1500, 2400, 90e3, 110e3, 1.35, 1.35, 15.0, 0.15
    situation = situation_with(
        dt=1e-9,
        rear_slip=mass / 2 / rear,
        understeer=mass / 2 / front - mass / 2 / rear,
        inertia_ratio=inertia / (mass * a * b),
        steering_time_constant=lag,
    )
    assert situation.model.vehicle.centre_of_mass == 0.5
    design = mpc.design(situation, speed, 3.0)
    duration, move = design.spacing / speed, 0.004

    def rates(_, state):
        _, yaw, yaw_rate, sway, wheel, command = state  # the sway is the rear axle's
        front_force = front * (wheel - (sway + (a + b) * yaw_rate) / speed)
        rear_force = -rear * sway / speed
        spin = (a * front_force - b * rear_force) / inertia
        lateral = (front_force + rear_force) / mass - speed * yaw_rate - b * spin
        return speed * yaw + sway, yaw_rate, spin, lateral, (command - wheel) / lag, move / duration

    start, units = np.array([0.1, 0.01, 0.002, -0.003, 0.01, 0.02]), [1, 1, speed, speed, 1, 1]
    end = solve_ivp(rates, (0, duration), start * units, rtol=1e-10, atol=1e-12).y[:, -1] / units
    assert design.programme.a @ start + design.programme.b * move == pytest.approx(end, rel=1e-5)


@pytest.mark.parametrize('seed', range(3))
@pytest.mark.parametrize('speed', [-1.0, 4.0, 20.0])
@pytest.mark.parametrize(
    ('reach', 'right', 'left'), [(9, -9, 9), (0.002, -9, 9), (9, -0.004, 0.002), (0.002, -0.004, 0)]
)
def test_the_answer_is_that_of_an_independent_solver(seed, speed, reach, right, left):
    design, random = mpc.design(situation_with(), speed, 2.0), np.random.default_rng(seed)
    a, b, e, c, weight = design.programme
    start = random.normal(0, [0.2, 0.02, 0.002, 0.002, 0.01, 0.01])
    changes, wanted = random.normal(0, 0.001, (3, STEPS)), random.normal(0, 0.003, STEPS)

    def cost(milliradians):
        x, total = start, 0.0
        for u, w, r in zip(milliradians / 1e3, changes.T, wanted, strict=True):
            x = a @ x + b * u + e @ w
            total += np.sum((c @ x) ** 2) + weight * (u - r) ** 2
        return total

    idle = cost(np.zeros(STEPS))
    reference = minimize(
        lambda u: 1e3 * cost(u) / idle,
        np.zeros(STEPS),
        method='SLSQP',
        jac='3-point',
        bounds=[(-1e3 * reach, 1e3 * reach)] * STEPS,
        constraints={
            'type': 'ineq',
            'fun': lambda u: np.r_[np.cumsum(u) - 1e3 * right, 1e3 * left - np.cumsum(u)],
        },
        options={'ftol': 1e-12, 'maxiter': 500},
    )
    solution = design.solver.solve(start, changes, wanted, reach, right, left)
    assert solution.moves == pytest.approx(reference.x / 1e3, abs=2e-5)
    assert solution.sums == pytest.approx(np.cumsum(solution.moves))
    assert (solution.shortfall > 0) == (min(reach, left) < 9)


@pytest.mark.parametrize(('speed', 'settling'), [(1.0, 1.0), (3.0, 6.0)])
def test_the_poles_are_those_of_the_gain_schedule(speed, settling):
    stiff = situation_with(1e-4, rear_slip=1e-5, understeer=0.0, steering_time_constant=1e-3)
    design = mpc.design(stiff, speed, settling)
    still = np.zeros((3, STEPS)), np.zeros(STEPS), 1e9, -1e9, 1e9
    gain = [design.solver.solve(state, *still).moves[0] for state in np.eye(6)]
    steps = np.linalg.eigvals(design.programme.a + np.outer(design.programme.b, gain))
    poles = np.log(sorted(steps, key=abs)[3:]) * settling / design.spacing
    roots = np.roots([-1, 0, 0, 0, -(1.2**2), 0, 1])
    assert sorted(poles, key=np.imag) == pytest.approx(
        sorted(roots[roots.real < 0], key=np.imag), abs=0.03
    )


def test_the_preview_starts_the_steering_before_a_bend_arrives():
    """On the path, and on a straight, a law without preview has no reason to steer."""
    simulation = started(arcs([(40, 0), (30, 0.03)], 0.1, easing=0.5), SEDAN, 3)
    situation = simulation.tracker.pilot.lateral.steering.situation
    situation = situation._replace(
        motion=type(situation.motion)(speed=situation.speed),
        heading_error=0.0,
        steering=0.0,
        settled=0.0,
        model=situation.model._replace(
            calibration=situation.model.calibration._replace(steering_offset=0.0)
        ),
    )
    first_bent = situation.track.leg.stations[np.argmax(situation.track.leg.curvature > 1e-4)]

    def plan(before):
        law, place = mpc.Mpc(), situation.place._replace(station=first_bent - before, error=0.0)
        return law.steer(situation._replace(place=place)), law.planned[-1]

    assert plan(30) == pytest.approx((0, 0), abs=1e-5)
    now, later = plan(0.2)
    assert abs(now) > 1e-4
    assert later > 2.7 * 0.02


def test_it_slows_before_a_bend_that_the_steering_cannot_hold(monkeypatch):
    """The profile allows for the stated steering. This one needs half as much angle again."""
    values = plant_with(SEDAN, steering_gain=0.65) | {
        'vehicle.steering_gain': 0.65,
        'vehicle.max_steering_rate': 0.15,
    }
    path = arcs([(60, 0), *[(12, 0.08), (12, -0.08)] * 2, (20, 0)], 0.25, easing=4)
    heeding = Simulation(path, values).run()
    monkeypatch.setattr(mpc, 'TOLERATED', 1e9)
    heedless = Simulation(path, values).run()
    assert np.abs(heeding.log.error).max() < 0.7 * np.abs(heedless.log.error).max()


def test_a_failed_solve_falls_back_and_is_reported(monkeypatch):
    def fail(*_, **__):
        raise SolveError

    monkeypatch.setattr(programme.Solver, 'solve', fail)
    run = Simulation(BENDS, ROVER).run()
    assert_follows(run, BENDS, error=0.1)
    assert run.notes == ['mpc found no solution, so pure pursuit stood in']
