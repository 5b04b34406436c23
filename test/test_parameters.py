import math
import pathlib

import pytest

from path_tracker import InputError, Tracker, load_parameters
from path_tracker.bundled import CONFIG
from path_tracker.formats.calibration import to_text
from path_tracker.parameters import Parameters, schema
from path_tracker.simulation.settings import Settings

BASE = {'vehicle.wheelbase': 2, 'vehicle.max_steering_angle': 0.5}


def test_the_geometry_is_required():
    with pytest.raises(InputError, match=r'vehicle\.wheelbase is required'):
        Tracker({'vehicle.max_steering_angle': 0.5})


@pytest.mark.parametrize(
    ('name', 'value', 'words'),
    [
        ('limits.max_speed', -1, '0 to 100 m/s'),
        ('limits.max_speed', math.nan, 'nan'),
        ('limits.max_speed', True, 'True'),
        ('limits.max_speed', 'auto', 'auto'),
        ('path.loop', 1, 'true or false'),
        ('lateral.controller', 'pid', 'mpc, lqr'),
        ('limits.max_sped', 1, 'nearest is limits.max_speed'),
        ('wheelbase', 1, 'nearest is vehicle.wheelbase'),
        ('vehicle.yaw_inertia', 100, 'needs vehicle.mass'),
    ],
)
def test_a_bad_value_is_refused_with_the_reason_and_changes_nothing(name, value, words):
    tracker = Tracker(BASE)
    before = tracker.parameters
    with pytest.raises(InputError, match=words):
        tracker.set_parameters({'limits.friction': 0.3, name: value})
    assert tracker.parameters is before


def test_a_stack_wide_file_may_hold_foreign_names_but_no_near_miss():
    assert schema.select(Parameters, {**BASE, 'laser_model': 1}) == (BASE, ['laser_model'])
    with pytest.raises(InputError, match=r'limits\.max_speed'):
        schema.select(Parameters, {'limit.max_speed': 1})


@pytest.mark.parametrize('preset', ['f1tenth', 'sedan', 'tractor'])
def test_presets_walk_on_a_robot_and_are_brisk_in_simulation(preset):
    robot = Tracker(load_parameters(preset)).parameters
    assert robot.limits.max_speed <= 1.4
    assert robot.start_enabled == (preset == 'f1tenth')
    assert schema.build(Settings, load_parameters(preset, simulated=True)).limits.max_speed >= 3


@pytest.mark.parametrize(
    'file', sorted((CONFIG / 'platforms').glob('*.yaml')), ids=lambda file: file.stem
)
def test_platform_overlays_are_valid(file):
    values = load_parameters(file)
    assert Tracker(BASE | values).parameters.output.type == values['output.type']


def test_sections_for_other_nodes_and_namespaces_are_passed_over(tmp_path):
    file = tmp_path / 'stack.yaml'
    file.write_text(
        'amcl: {ros__parameters: {alpha1: 0.2}}\n'
        '/one/lateral_controller: {ros__parameters: {vehicle: {wheelbase: 1e0}}}\n'
        'two: {lateral_controller: {ros__parameters: {vehicle.wheelbase: 2}}}\n'
        '/**: {ros__parameters: {path.loop: true, use_sim_time: true}}\n'
    )
    assert load_parameters(file, namespace='one') == {'vehicle.wheelbase': 1.0, 'path.loop': True}
    assert load_parameters(file, namespace='/two') == {'vehicle.wheelbase': 2, 'path.loop': True}


def test_physical_values_start_the_estimates():
    estimates = Tracker(
        BASE
        | {
            'vehicle.mass': 1000,
            'vehicle.centre_of_mass': 0.6,
            'vehicle.yaw_inertia': 960,
            'vehicle.front_cornering_stiffness': 60_000,
            'vehicle.rear_cornering_stiffness': 80_000,
        }
    ).estimates
    assert estimates['vehicle.rear_slip'][0] == pytest.approx(400 / 80_000)
    assert estimates['vehicle.understeer'][0] == pytest.approx(600 / 60_000 - 400 / 80_000)
    assert estimates['vehicle.inertia_ratio'][0] == pytest.approx(960 / (1000 * 1.2 * 0.8))


def test_learned_values_open_as_parameters(tmp_path):
    tracker = Tracker(BASE | {'vehicle.steering_delay': 0.31})
    estimates, ending = tracker.estimates, '\n---\n'  # as ros2 topic echo ends it
    (tmp_path / 'learned.yaml').write_text(to_text(estimates, tracker.parameters.vehicle) + ending)
    warm = Tracker(BASE | load_parameters(tmp_path / 'learned.yaml')).estimates
    assert [value for value, _ in warm.values()] == pytest.approx(
        [value for value, _ in estimates.values()], abs=1e-6
    )


def test_the_reference_page_matches_the_definitions():
    from scripts.document_parameters import page

    assert (pathlib.Path(__file__).parent.parent / 'docs/parameters.md').read_text(
        encoding='utf-8'
    ) == page()
