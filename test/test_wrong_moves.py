"""Sensors that lie, bases that disobey and paths that make no sense, on worn vehicles of every size."""

import cmath
import math
from dataclasses import replace

import numpy as np
import pytest

from path_tracker import Fault, Path, State, Status, load_parameters
from path_tracker.simulation.run import Simulation
from path_tracker.simulation.shapes import arcs
from test.support import PI, ROVER, SEDAN, advance, distances, started, straight

WORN = {name: load_parameters(name, simulated=True) for name in ('f1tenth', 'sedan', 'tractor')}


@pytest.fixture(params=WORN)
def vehicle(request):
    return WORN[request.param]


def sweep(vehicle):
    """A straight, and then a bend that can be taken at top speed."""
    speed = vehicle['limits.max_speed']
    bend = min(0.3 * vehicle['limits.max_lateral_acceleration'] / speed**2, 0.02)
    return arcs([(12 * speed, 0), (30 * speed, bend)], speed / 10, easing=speed)


def in_the_bend(vehicle):
    path = sweep(vehicle)
    simulation = started(path, vehicle, 1)
    while simulation.distance < 20 * vehicle['limits.max_speed']:
        simulation.step()
    return simulation, path


def stopping(simulation, seconds=12):
    """Return the next commands, and the points that the vehicle passes meanwhile."""
    commands, log = advance(simulation, seconds), simulation.log()
    return commands, np.column_stack([log.x, log.y])[-len(commands) :]


@pytest.mark.parametrize('turn', [PI, PI / 2, -0.9])
def test_a_heading_that_jumps_is_not_steered_by(vehicle, turn):
    simulation, path = in_the_bend(vehicle)
    simulation.sensor = lambda state: replace(state, yaw=state.yaw + turn)
    commands, points = stopping(simulation)
    assert distances(points, path.xy).max() < 0.2
    assert [each.fault for each in commands].index(Fault.HEADING_JUMPED) < 15
    simulation.tracker.set_path(Path(path.xy[1:]))
    assert advance(simulation, 1)[-1].fault is Fault.HEADING_UNPROVEN
    simulation.sensor = lambda state: state
    advance(simulation, 1)
    simulation.tracker.enable()
    assert simulation.run().finished


def test_a_heading_that_comes_back_is_believed_again(vehicle):
    simulation, path = in_the_bend(vehicle)
    end = simulation.plant.time + 0.5
    simulation.sensor = lambda state: replace(state, yaw=state.yaw + PI * (state.time < end))
    commands, points = stopping(simulation, 3)
    assert {each.fault for each in commands} == {None, Fault.HEADING_JUMPED}
    assert commands[-1].status is Status.TRACKING
    assert distances(points, path.xy).max() < 0.15


@pytest.mark.parametrize('gap', [0, 0.8, 3])
def test_it_brakes_along_the_path_and_not_towards_a_jump(vehicle, gap):
    simulation, path = in_the_bend(vehicle)
    scale, back = max(vehicle['vehicle.wheelbase'], 1), simulation.plant.time + gap
    jump = cmath.rect(2 * scale, simulation.plant.yaw + PI / 2)
    simulation.sensor = lambda state: (
        replace(state, x=state.x + jump.real, y=state.y + jump.imag) if state.time > back else None
    )
    commands, points = stopping(simulation)
    assert distances(points, path.xy).max() < 0.4 * scale
    assert (commands[-1].speed, commands[-1].fault) == (0, Fault.OFF_PATH)


def test_a_jump_along_the_path_does_not_skip_it():
    simulation = started(straight(20))
    simulation.sensor = lambda state: replace(state, x=state.x + 15)
    commands = advance(simulation, 8)
    assert commands[-1].fault is Fault.SKIPPED
    assert Status.ARRIVED not in {each.status for each in commands}


@pytest.mark.parametrize('wrong', ['turned round', 'sideways', 'drive reversed'])
def test_motion_against_the_heading_ends_within_about_a_wheelbase(vehicle, wrong):
    simulation, wheelbase = Simulation(straight(100), vehicle), vehicle['vehicle.wheelbase']
    turn, plant = {'turned round': PI, 'sideways': PI / 2}.get(wrong, 0), simulation.plant
    plant.reset(50.0, 0.0, -turn)
    simulation.sensor = lambda state: replace(state, yaw=state.yaw + turn)
    if not turn:
        plant.command = lambda angle, speed, send=plant.command: send(angle, -speed)
    assert advance(simulation, 10)[-1].fault is Fault.HEADING_WRONG
    assert math.dist((plant.x, plant.y), (50, 0)) < max(wheelbase, 0.8)


def test_reversed_steering_is_named_and_centred(vehicle):
    wheelbase = vehicle['vehicle.wheelbase']
    path = arcs([(2 * wheelbase, 0), (30 * wheelbase, 0.1 / wheelbase)], wheelbase / 4)
    simulation = Simulation(path, vehicle | {'limits.max_speed': 2})
    simulation.plant.command = lambda angle, speed, send=simulation.plant.command: send(
        -angle, speed
    )
    commands, points = stopping(simulation, 20)
    assert commands[-1].fault is Fault.STEERING_WRONG
    assert distances(points, path.xy).max() < max(wheelbase, 0.6)
    assert commands[-1][:2] == (0, 0)


@pytest.mark.parametrize('says_reverse', [False, True])
def test_a_path_that_leads_backwards_is_not_steered_by_until_at_rest(says_reverse):
    simulation = started(straight(900), SEDAN | {'limits.max_speed': 3}, 6)
    x = simulation.plant.x + np.linspace(1, -20, 43)
    simulation.tracker.set_path(
        Path(np.column_stack([x, x * 0 + 0.3]), x * 0 + 1e-3 * says_reverse)
    )
    commands = advance(simulation, 1.5)
    assert max(abs(each.steering_angle) for each in commands) < 0.03
    assert simulation.run().finished == says_reverse


@pytest.mark.parametrize(
    ('pieces', 'oriented', 'reverses'),
    [([(-4, 0)], False, False), ([(-4, 0)], True, True), ([(-2, 0.5), (3, -0.3)], False, True)],
)
def test_it_starts_in_reverse_only_when_asked_to(pieces, oriented, reverses):
    path = arcs(pieces, 0.1)
    simulation = Simulation(Path(path.xy, path.yaw + 1e-3 if oriented else None), ROVER)
    simulation.plant.reset(0.0, 0.0, 0.0)
    run = simulation.run()
    assert (run.finished, bool(run.log.speed_command.any())) == (reverses, reverses)
    assert reverses or simulation.command.fault is Fault.FACING_AWAY


def test_the_rest_of_a_manoeuvre_is_reversed_without_orientations():
    path = arcs([(4, 0), (-3, 0.3)], 0.05)
    simulation = started(Path(path.xy), seconds=6.5)
    assert simulation.plant.speed < -0.3
    simulation.tracker.set_path(Path(path.xy[82:]))
    assert simulation.run().finished


@pytest.mark.parametrize('frozen', [('x', 'y', 'yaw'), ('x', 'y')])
def test_a_frozen_pose_stays_a_fault_at_rest_and_under_replanning(frozen):
    simulation = started(straight(60))
    first, start = simulation.plant.sense(), simulation.plant.x
    simulation.sensor = lambda state: replace(state, **{n: getattr(first, n) for n in frozen})
    for second in range(20):
        simulation.tracker.set_path(straight(61 + second))
        assert advance(simulation, 1)[-1].fault is Fault.POSE_FROZEN
    assert simulation.plant.x - start < 2
    simulation.sensor = lambda state: state
    advance(simulation, 1)
    simulation.tracker.enable()
    assert simulation.run().finished


def test_an_emergency_stop_with_exact_odometry_is_released_by_enable():
    simulation = started(straight(30))
    plant = simulation.plant
    simulation.sensor = lambda state: State(state.time, plant.x, plant.y, plant.yaw, plant.speed)
    pose = plant.x, plant.y, plant.yaw
    for _ in range(150):
        plant.reset(*pose)
        simulation.step()
    simulation.tracker.enable()
    assert simulation.run().finished


@pytest.mark.parametrize('excuse', ['replanning', 'gaps'])
def test_nothing_switches_the_largest_error_off(excuse):
    simulation = Simulation(straight(200), SEDAN | {'limits.max_speed': 3})
    simulation.plant.command = lambda _, speed, send=simulation.plant.command: send(0.03, speed)
    if excuse == 'gaps':
        simulation.sensor = lambda state: state if state.time % 2 < 0.8 else None
    for tick in range(200):
        if excuse == 'replanning':
            simulation.tracker.set_path(straight(200 + tick))
        advance(simulation, 0.2)
    simulation.sensor = lambda state: state
    assert advance(simulation, 1)[-1].fault is Fault.OFF_PATH
    assert simulation.plant.y < 2.7


def test_a_planner_may_move_the_path_by_more_than_the_largest_error():
    simulation = started(straight(900), SEDAN | {'limits.max_speed': 10}, 8)
    for tick in range(60):
        simulation.tracker.set_path(Path(straight(900 + tick).xy + (0, 3.5)))
        assert {each.status for each in advance(simulation, 0.2)} == {Status.TRACKING}
    assert simulation.plant.y == pytest.approx(3.5, abs=0.05)


def freewheel(simulation, speed, seconds):
    for _ in range(round(seconds * 25)):
        if not simulation.command.speed:
            simulation.plant.speed = speed
        simulation.step()


def test_a_slow_roll_back_is_caught_and_a_fast_one_is_a_fault():
    path = Path(straight(60).xy - (30, 0))
    for speed, fault in ((-0.5, None), (-2.0, Fault.ROLLING)):
        simulation = Simulation(path, ROVER | {'path.max_error': 5})
        simulation.plant.reset(0.0, 0.0, 0.0)
        simulation.tracker.enable(False)
        freewheel(simulation, speed, 1)
        simulation.tracker.enable()
        freewheel(simulation, speed, 5)
        assert (simulation.command.fault, simulation.plant.x > 0) == (fault, not fault)


@pytest.mark.parametrize('twist', [0.0, None])
def test_a_pose_that_slides_while_parked_causes_no_lurch(twist):
    simulation = Simulation(straight(300), SEDAN)
    simulation.tracker.enable(False)
    simulation.sensor = lambda state: replace(
        state, x=state.x + 15 * np.clip(state.time - 2, 0, 0.5), speed=twist
    )
    commands = advance(simulation, 2.5)
    simulation.tracker.enable()
    assert np.diff([each.speed for each in commands + advance(simulation, 3)]).max() < 0.13


@pytest.mark.parametrize(
    ('spoil', 'fault'),
    [
        ({'time': math.nan}, Fault.ODOMETRY_NOT_FINITE),
        ({'time': 3.0}, Fault.STAMP_FROZEN),
        ({'position_std': math.nan}, Fault.ODOMETRY_NOT_FINITE),
    ],
)
def test_it_stops_even_if_the_readings_are_its_only_clock(spoil, fault):
    simulation = started(straight(30))
    step = simulation.tracker.step
    simulation.tracker.step = lambda state, now: step(replace(state, **spoil))
    command = advance(simulation, 1.6)[-1]
    assert (command.speed, command.fault) == (0, fault)
    simulation.tracker.step = lambda state, now: step(state)
    assert simulation.run().finished


@pytest.mark.parametrize(('attended', 'seconds', 'resumes'), [(1, 3, 1), (1, 6, 0), (0, 6, 1)])
def test_after_standing_for_long_it_waits_unless_it_starts_by_itself(attended, seconds, resumes):
    simulation = Simulation(straight(30), ROVER)
    simulation.tracker.set_parameters({'start_enabled': not attended})
    advance(simulation, 3)
    simulation.sensor = lambda state: None
    advance(simulation, seconds)
    simulation.sensor = lambda state: state
    assert advance(simulation, 1)[-1].reason == ('' if resumes else 'waiting to be enabled')
    simulation.tracker.enable()
    assert simulation.run().finished


def test_a_round_that_is_sent_again_during_a_pause_is_driven_again():
    ring = arcs([(4 * PI, 0.5)], 0.1)
    simulation = Simulation(ring, ROVER)
    simulation.run()
    simulation.tracker.enable(False)
    for path in (Path([]), ring):
        simulation.tracker.set_path(path)
        advance(simulation, 0.5)
    simulation.tracker.enable()
    assert simulation.run().log.distance[-1] == pytest.approx(8 * PI, abs=0.2)


def test_the_estimate_recovers_from_a_wild_twist():
    simulation = started(straight(900), SEDAN | {'limits.max_speed': 8}, 6)
    simulation.sensor = lambda state: replace(state, speed=-230.0, yaw_rate=7.0)
    advance(simulation, 2)
    simulation.sensor = lambda state: state
    assert advance(simulation, 4)[-1].speed == pytest.approx(8, abs=0.1)
    assert np.abs(simulation.log().error).max() < 0.2


@pytest.mark.parametrize(('jump', 'seconds'), [(6, 0.01), (27, 1)])
def test_a_pose_that_moves_along_the_path_ends_in_no_false_arrival(jump, seconds):
    simulation = started(straight(60), SEDAN | {'limits.max_speed': 3}, 6)
    simulation.sensor = lambda state: replace(
        state, x=state.x + jump * min((state.time - 6) / seconds, 1)
    )
    assert advance(simulation, 25)[-1].fault is Fault.SKIPPED


def test_a_replan_at_a_crossing_keeps_to_its_branch():
    eight = arcs([(2, 0), (3 * PI, 0.5), (4, 0), (3 * PI, -0.5), (2, 0)], 0.05)
    simulation = Simulation(eight, ROVER | {'path.loop': True})
    for tick in range(200):
        simulation.tracker.set_path(Path(eight.xy + 1e-4 * (tick % 2)))
        advance(simulation, 0.12)
    log = simulation.log()
    assert distances(np.column_stack([log.x, log.y]), eight.xy).max() < 0.1


def test_a_single_point_is_not_reached_at_speed():
    simulation = started(straight(900), SEDAN, 8)
    simulation.tracker.set_path(Path([(simulation.plant.x, 0)]))
    commands = advance(simulation, 8)
    assert Status.ARRIVED not in {each.status for each in commands}
    assert commands[-1].fault is Fault.SINGLE_POINT


def test_a_path_that_starts_ahead_of_a_halted_vehicle_is_not_under_it():
    simulation = started(straight(30))
    simulation.plant.y += 0.8
    advance(simulation, 3)
    simulation.tracker.set_path(Path(straight(9).xy + (simulation.plant.x + 1, 0.8)))
    assert advance(simulation, 1)[-1].fault is Fault.OFF_PATH


def test_a_hill_start_with_pedals_is_no_wrong_heading():
    values = WORN['tractor'] | {'output.type': 'pedals', 'simulator.grade': 0.12}
    assert Simulation(straight(30), values).run().finished


def test_a_simulator_that_is_reset_starts_gently_again():
    simulation = started(straight(400), SEDAN, 14)
    simulation.plant.reset(0.0, 0.0, 0.0)
    step = simulation.tracker.step
    simulation.tracker.step = lambda state, now: step(replace(state, time=now - 14), now - 14)
    assert max(each.speed for each in advance(simulation, 0.5)) < 2
    assert simulation.run().finished
