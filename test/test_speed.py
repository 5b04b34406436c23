import itertools
import math

import numpy as np
import pytest

from path_tracker import InputError, Path, State, Status, load_path
from path_tracker.simulation.run import Simulation
from path_tracker.simulation.shapes import arcs
from test.support import (
    BENDS,
    ROVER,
    SEDAN,
    advance,
    assert_follows,
    started,
    straight,
    tracker_for,
)

# A short, sharp bend that sampling only here and 50 m ahead would miss.
KINK = arcs([(120, 0), (12, 0.06), (40, 0)], 0.5, easing=5)


def rate(log, values):
    return np.diff(values) / np.diff(log.time)


def test_a_lap_keeps_every_limit():
    log = Simulation(load_path('circuit'), SEDAN).run().log
    acceleration = rate(log, log.speed)
    assert 20 < log.speed.max() < 22.1
    assert -3.15 < acceleration.min() < -2.5 < 1.8 < acceleration.max() < 2.4
    assert 3 < np.abs(log.lateral_acceleration).max() < 3.5 * 1.1


def test_jerk_is_limited():
    simulation = Simulation(KINK, SEDAN | {'limits.max_jerk': 2, 'limits.max_speed': 12})
    planned, log = (
        np.array([each.acceleration for each in advance(simulation, 22)]),
        simulation.log(),
    )
    assert np.abs(np.diff(planned[log.distance < 140][::10])).max() / 0.2 < 2.2
    coarse = log.speed[(log.time > 3) & (log.distance < 115)][::10]  # in the bend, the tyres drag
    assert np.abs(np.diff(coarse, 2)).max() / 0.2**2 < 2.4


def test_braking_and_cornering_share_the_friction_circle():
    log = (
        Simulation(
            arcs([(150, 0), (60, 0.01), (20, 0.05), (30, 0.02)], 0.5, easing=10),
            SEDAN | {'limits.friction': 0.3, 'limits.max_lateral_acceleration': 9},
        )
        .run()
        .log
    )
    assert (
        2.5
        < np.hypot(rate(log, log.speed), (log.speed**2 * log.curvature)[1:]).max()
        < 0.3 * 9.81 * 1.08
    )


def test_slow_steering_lowers_the_speed_into_a_bend():
    quick, slow = (
        Simulation(KINK, SEDAN | {'vehicle.max_steering_rate': limit}).run() for limit in (1.0, 0.1)
    )
    assert (
        slow.log.speed[np.argmax(slow.log.x > 120)]
        < 0.6 * quick.log.speed[np.argmax(quick.log.x > 120)]
    )
    assert np.abs(slow.log.error).max() < 0.15


@pytest.mark.parametrize(
    ('preview', 'crawl', 'ease_up', 'ease_down'),
    [(50, 4, 1.0, 0.5), *itertools.product((0, 5, 500), (0, 30), (0, 20), (0.01, 20))],
)
def test_no_shaping_beats_the_ceiling(preview, crawl, ease_up, ease_down):
    """A bend between samples, a floor above the grip, and a filter too slow to brake."""
    zone = np.where(np.arange(len(KINK)) > 300, 3.0, np.inf)
    run = Simulation(
        Path(KINK.xy, speed=zone),
        SEDAN
        | {
            'limits.friction': 0.4,
            'speed.preview': preview,
            'speed.crawl': crawl,
            'speed.ease_up': ease_up,
            'speed.ease_down': ease_down,
            'simulator.rate': 20,
        },
    ).run()
    assert (run.log.speed**2 * np.abs(run.log.curvature)).max() < (
        0.4 * 9.81 if crawl > 8 else 3.5 * 1.05
    )
    assert run.log.speed[run.log.distance > 150.5].max() < 3.1
    assert_follows(run, KINK, error=0.15, stop=0.1)


def test_shaping_does_what_it_says():
    def speed_at(distance, **shaping):
        changes = {f'speed.{name}': value for name, value in shaping.items()}
        log = (
            Simulation(
                KINK,
                SEDAN | {'limits.max_lateral_acceleration': 1, 'limits.max_speed': 12} | changes,
            )
            .run()
            .log
        )
        return np.interp(distance, log.distance, log.speed)

    bend = math.sqrt(1 / 0.06)
    assert speed_at(126) == pytest.approx(bend, rel=0.04)
    assert speed_at(126, crawl=6) == pytest.approx(6, rel=0.04)
    assert speed_at(105, preview=50) == pytest.approx(bend, rel=0.06)
    assert (
        speed_at(85, preview=50) < speed_at(85, preview=50, ease_down=0.2) - 0.5 < speed_at(85) - 1
    )
    assert speed_at(20, ease_up=0.1) < speed_at(20) - 2


def test_a_zone_is_entered_at_its_speed_and_infinity_means_none():
    path = straight(400, 1)
    limits = np.where(
        abs(path.xy[:, 0] - 200) <= 30, 5.0, np.where(path.xy[:, 0] < 100, np.inf, -1.0)
    )
    log = Simulation(Path(path.xy, speed=limits), SEDAN).run().log
    assert log.speed[abs(log.x - 200) <= 30] == pytest.approx(5, abs=0.12)
    assert min(log.speed[log.x < 170].max(), log.speed[log.x > 230].max()) > 15


def test_standstill_and_reverse_samples_neither_stall_nor_lift_the_limit(tmp_path):
    path = arcs([(4, 0), (-3, 0.3)], 0.05)
    speed = np.where(np.arange(len(path)) <= 80, 0.7, -0.4)
    speed[[0, 1, 2, 40, 41, 42, 43, 44, 80, -1]] = 0, 1e-4, 0.01, 0, 0, 0, -0.002, 0, 0, 0
    np.savetxt(file := tmp_path / 'a.txt', np.c_[path.xy, path.yaw, speed], header='x y yaw v_mps')
    run = Simulation(load_path(file), ROVER).run()
    assert run.finished
    assert (run.log.speed.max(), run.log.speed.min()) == pytest.approx((0.7, -0.4), abs=0.04)
    assert run.log.time[-1] < 17


def test_an_outside_limit_outlasts_paths_and_parameter_changes():
    simulation = started(straight(40))
    simulation.tracker.set_speed_limit(0.5)
    simulation.tracker.set_path(straight(50))
    simulation.tracker.set_parameters({'limits.max_speed': 3})
    with pytest.raises(InputError):
        simulation.tracker.set_speed_limit(math.nan)
    assert advance(simulation, 4)[-1].speed == pytest.approx(0.5, abs=0.02)
    simulation.tracker.set_speed_limit(0)
    assert advance(simulation, 1)[-1][1:5] == (
        0,
        0,
        Status.WAITING,
        'the outside speed limit is zero',
    )
    simulation.tracker.set_speed_limit(math.inf)
    assert advance(simulation, 6)[-1].speed == pytest.approx(3, abs=0.05)


def test_the_planners_limit_and_the_outside_one_do_not_lift_each_other():
    simulation = started(straight(40))
    tracker = simulation.tracker
    for planner, outside, speed in ((0.8, math.inf, 0.8), (1.2, 0.0, 0.0), (1.2, math.inf, 1.2)):
        tracker.navigator.mission.planner_limit = planner
        tracker.set_speed_limit(outside)
        assert advance(simulation, 4)[-1].speed == pytest.approx(speed, abs=0.02)


def test_a_lowered_top_speed_is_reached_within_the_braking_limit():
    simulation = started(straight(900), SEDAN, 14)
    simulation.tracker.set_parameters({'limits.max_speed': 5})
    advance(simulation, 10)
    log = simulation.log()
    assert log.speed[-1] == pytest.approx(5, abs=0.05)
    assert rate(log, log.speed).min() > -3.2
    assert rate(log, log.speed_command).min() > -8  # braking, and the lag's lead times the jerk


def test_a_held_vehicle_is_owed_nothing():
    tracker = tracker_for(ROVER | {'limits.max_speed': 8})
    tracker.set_path(straight(100))
    assert (
        0.1
        < max(tracker.step(State(tick / 50, 0.0, 0.0, 0.0, 0.0, 0.0)).speed for tick in range(140))
        < 0.8
    )


def test_a_rolling_start_ramps_from_the_measured_speed():
    simulation = Simulation(straight(500), SEDAN)
    simulation.plant.speed = 10.0
    speeds = [command.speed for command in advance(simulation, 2)]
    assert 9 < min(speeds) <= speeds[0] < 10.5


@pytest.mark.parametrize(
    ('delay', 'lag', 'gain'),
    [(0.0, 0.05, 1.0), (0.3, 0.8, 0.9), (0.1, 0.3, 1.15), (0.4, 1.2, 1.0), (0.5, 0.2, 1.0)],
)
@pytest.mark.parametrize('seed', range(3))
def test_stops_land_on_the_mark_whatever_the_drive(delay, lag, gain, seed):
    run = Simulation(
        BENDS,
        ROVER
        | {
            'simulator.speed_delay': delay,
            'simulator.speed_time_constant': lag,
            'simulator.speed_gain': gain,
            'simulator.seed': seed,
        },
    ).run()
    assert_follows(run, BENDS, error=0.05)
    assert run.log.speed.max() < 1.5 * 1.05
