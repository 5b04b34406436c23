"""Behind a behaviour planner, and on a mission."""

import time

import numpy as np
import pytest
from builtin_interfaces.msg import Duration
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Transform, Twist
from std_msgs.msg import Int32
from std_srvs.srv import SetBool, Trigger
from trajectory_msgs.msg import MultiDOFJointTrajectory, MultiDOFJointTrajectoryPoint

from path_tracker import Path, load_parameters, load_path
from path_tracker.parameters import LONGITUDINAL
from test.support import straight

LINE, CRUISE = 25.0, 5.0  # m, m/s


def trajectory(x, speeds):
    message = MultiDOFJointTrajectory(joint_names=['base_link'])
    message.header.frame_id = 'map'
    for place, speed in zip(x.tolist(), speeds.tolist(), strict=True):
        transform, twist = Transform(), Twist()
        transform.translation.x, transform.rotation.w, twist.linear.x = place, 1.0, speed
        message.points.append(
            MultiDOFJointTrajectoryPoint(
                transforms=[transform], velocities=[twist], time_from_start=Duration()
            )
        )
    return message


def test_a_planner_stops_a_sedan_at_a_line_holds_it_and_releases_it(make_rig):
    sedan = load_parameters('sedan', simulated=True)
    rig = make_rig(sedan | {'start_enabled': True, 'path.timeout': 1.0, 'limits.max_speed': 10.0})
    rig.start()

    def plan(red, condition):
        """At 5 Hz, from the vehicle's place and speed, with a waypoint on the line."""
        end = time.monotonic() + 60
        while not condition():
            here = rig.plant.x
            x = np.append(here, np.arange(np.ceil(2 * here + 0.1), 2 * here + 60) / 2)
            speeds = np.minimum(np.sqrt(rig.plant.speed**2 + 2 * (x - here)), CRUISE)
            if red:
                speeds = np.minimum(speeds, np.sqrt(3 * np.maximum(LINE - x, 0)))
            rig.publish(MultiDOFJointTrajectory, 'trajectory', trajectory(x, speeds))
            rig.run(0.2)
            assert time.monotonic() < end, rig.status

    plan(True, lambda: 'speed is zero' in rig.status)
    first, end = len(rig.statuses), time.monotonic() + 3
    plan(True, lambda: time.monotonic() > end)
    print(f'it stands {rig.plant.x - LINE:+.3f} m from the line')
    assert (rig.plant.x, rig.plant.speed) == pytest.approx((LINE, 0), abs=0.15)
    assert {each['status'] for each in rig.statuses[first - 1 :]} == {'waiting'}
    plan(False, lambda: rig.plant.speed > 2)
    rig.until(lambda: rig.statuses[-1]['fault'] == 'path_stale' and rig.plant.speed < 0.01)


def test_a_trajectory_outlasts_a_restart(make_rig):
    rig, x = make_rig(), np.arange(0, 40.0)
    rig.start()
    rig.insist(
        MultiDOFJointTrajectory,
        'trajectory',
        trajectory(x, 0 * x + 0.6),
        lambda: rig.plant.speed > 0.5,
    )
    rig.processes[LONGITUDINAL].kill()
    rig.until(lambda: rig.plant.speed < 0.01)
    rig.start(LONGITUDINAL)
    rig.until(lambda: rig.plant.speed > 0.5)
    rig.run(1)
    assert rig.plant.speed == pytest.approx(0.6, abs=0.08)


def test_a_mission_from_a_file_holds_reports_and_resumes(make_rig, tmp_path):
    (file := tmp_path / 'rows.csv').write_text('x,y,hold\n0,0,\n2,0,inf\n6,0,\n6,2,\n2,2,\n0,2,\n')
    rig, reports = make_rig(), []
    rig.listen(DiagnosticArray, 'progress', reports.append)
    rig.start()
    rig.start('path_publisher', values={'file': str(file)})
    rig.until(lambda: reports and rig.status == 'waiting: holding at waypoint 1 until released')
    rig.run(0.7)
    said = {each.key: each.value for each in reports[-1].status[0].values}
    assert (said['waypoint'], said['lap'], said['lap_time']) == ('1', '0', '')
    assert (float(said['distance']), float(said['remaining'])) == pytest.approx((2, 11.1), abs=0.3)
    assert reports[-1].header.stamp.sec == pytest.approx(time.time(), abs=2)
    assert rig.call(Trigger, 'release').success
    rig.call(SetBool, 'enable', data=False)
    assert not rig.call(Trigger, 'release').success

    rig.until(lambda: rig.plant.speed < 0.01)
    rig.run(0.5)
    rig.plant.reset(2.0, 2.0, np.pi)
    rig.run(1)
    rig.call(SetBool, 'enable', data=True)
    rig.until(lambda: rig.statuses[-1]['fault'] == 'moved_ahead')
    rig.insist(Int32, 'resume_from', Int32(data=9), lambda: 'the path has 0 to 5' in rig.log())
    rig.publish(Int32, 'resume_from', Int32(data=4))
    rig.until(lambda: rig.status == 'arrived: ')
    assert (rig.plant.x, rig.plant.y) == pytest.approx((0, 2), abs=0.1)


def test_a_path_of_20_000_cusps_does_not_hold_up_the_next(make_rig):
    rig, x = make_rig(), np.tile([0, 0.5, 1, 1.5, 2, 1.5, 1, 0.5], 10_000)
    rig.start()
    rig.send_path(Path(np.column_stack([x, 0 * x])), listeners=2)
    rig.until(lambda: 'changes direction' in rig.status, timeout=15)
    rig.send_path(straight(20))
    rig.until(lambda: rig.plant.speed > 0.5, timeout=5)


def test_the_recorder_ends_cleanly_when_the_disk_is_full(make_rig, tmp_path):
    rig, file = make_rig(), tmp_path / 'route.csv'
    # The limit would cut its log short too, so it applies only from the first row on.
    prelude = (
        'import resource\nfrom path_tracker.formats.recording import Recording\nadd = Recording.add\n'
        'def limited(*row):\n'
        '    resource.setrlimit(resource.RLIMIT_FSIZE, (300, -1))\n'
        '    try: add(*row)\n'
        '    finally: resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))\n'
        'Recording.add = limited'
    )
    rig.start('path_recorder', values={'file': str(file)}, prelude=prelude)
    rig.plant.command(0.0, 1.0)
    rig.until(lambda: rig.processes['path_recorder'].poll() is not None)
    assert rig.processes['path_recorder'].poll() == 1
    assert f'ends after {len(load_path(file))} points' in rig.log()
    assert (file.read_text()[-1], 'Traceback' in rig.log()) == ('\n', False)
