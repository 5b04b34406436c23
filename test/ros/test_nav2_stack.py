"""nav2.launch.py with Nav2's own navigator, planner and collision monitor, in a namespace."""

import contextlib
import copy
import math
import os
import signal
from xml.etree import ElementTree

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import TransformStamped, Twist
from nav2_msgs.action import NavigateThroughPoses, NavigateToPose
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.action import ActionClient
from sensor_msgs.msg import LaserScan
from tf2_msgs.msg import TFMessage

from launch import LaunchContext
from path_tracker.bundled import CONFIG
from path_tracker.nodes import topics
from path_tracker.nodes.launching.nav2 import PROFILE, describe
from path_tracker.parameters import LONGITUDINAL
from test.ros.support import launched

NOSE = 0.45
FOOTPRINT = f'footprint:=[[{NOSE}, 0.15], [{NOSE}, -0.15], [-0.1, -0.15], [-0.1, 0.15]]'
BEAMS = np.linspace(-math.pi, math.pi, 360, endpoint=False)


class Yard:
    """An empty map of 30 by 12 m, and a lidar that sees one round obstacle."""

    def __init__(self, rig):
        self.rig, self.obstacle, self.radius, self.nearest = rig, 100j, 0.3, math.inf
        self.plans, self._count = [], 0
        rig.sensor = self._sense
        rig.listen(Path, 'plan', self.plans.append)
        grid = OccupancyGrid(data=[0] * (300 * 120))
        grid.header.frame_id, info = 'map', grid.info
        info.width, info.height, info.resolution = 300, 120, 0.1
        info.origin.position.x, info.origin.position.y = -5.0, -6.0
        rig.publish(OccupancyGrid, 'map', grid, topics.LATCHED)

    def _sense(self, message):
        message.header.frame_id, plant = 'odom', self.rig.plant
        body = TransformStamped(header=message.header, child_frame_id='base_link')
        body.transform.translation.x, body.transform.translation.y = plant.x, plant.y
        body.transform.rotation = message.pose.pose.orientation
        fix = TransformStamped(header=copy.deepcopy(message.header), child_frame_id='odom')
        fix.header.frame_id = 'map'
        fix.header.stamp.sec += 1  # as AMCL does
        self.rig.publish(TFMessage, 'tf', TFMessage(transforms=[body, fix]))
        centre = (self.obstacle - complex(plant.x, plant.y)) * np.exp(-1j * plant.yaw)
        self.nearest, self._count = min(self.nearest, abs(centre) - self.radius), self._count + 1
        if self._count % 3 == 0:
            seen = centre * np.exp(-1j * BEAMS)
            hit = (seen.real > 0) & (abs(seen.imag) < self.radius)
            inside = np.sqrt(np.maximum(self.radius**2 - seen.imag**2, 0))
            scan = LaserScan(angle_min=BEAMS[0], angle_max=BEAMS[-1], range_max=20.0)
            scan.header.stamp, scan.header.frame_id = message.header.stamp, 'base_link'
            scan.angle_increment = BEAMS[1] - BEAMS[0]
            scan.ranges = np.where(hit, seen.real - inside, math.inf).tolist()
            self.rig.publish(LaserScan, 'scan', scan)
        return message

    def go(self, *places, tree=''):
        """Return the handle of a goal through these x, y and headings."""
        poses = [NavigateToPose.Goal().pose for _ in places]
        for each, (x, y, yaw) in zip(poses, places, strict=True):
            each.header.frame_id, pose = 'map', each.pose
            pose.position.x, pose.position.y = float(x), float(y)
            pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        kind, name, goal = NavigateToPose, 'navigate_to_pose', NavigateToPose.Goal(pose=poses[0])
        if len(poses) > 1:
            kind, name = NavigateThroughPoses, 'navigate_through_poses'
            goal = kind.Goal(poses=poses)
        client, goal.behavior_tree = ActionClient(self.rig.node, kind, name), tree
        self.rig.until(client.server_is_ready)
        self.rig.run(0.3)
        return self.wait(client.send_goal_async(goal))

    def wait(self, future):
        self.rig.until(future.done, 90)
        return future.result()

    def assert_arrives(self, goal, x, y):
        assert self.wait(goal.get_result_async()).status == GoalStatus.STATUS_SUCCEEDED
        assert math.dist((self.rig.plant.x, self.rig.plant.y), (x, y)) < 0.25


@contextlib.contextmanager
def navigating(rig, *arguments):
    yard, usual = Yard(rig), ('vehicle:=f1tenth', FOOTPRINT, 'drive_topic:=drive')
    with launched(rig, 'nav2', *usual, *arguments) as yard.launch:
        rig.until(lambda: rig.log().count('Managed nodes are active') == 2, 90)
        yield yard


@pytest.fixture(autouse=True)
def own_profile(monkeypatch, tmp_path):
    """The tests have a Fast DDS profile, so add to it as the manual says."""
    if PROFILE in os.environ:
        both = ElementTree.parse(os.environ[PROFILE])
        both.getroot().extend(ElementTree.parse(CONFIG / 'nav2' / 'fastdds.xml').getroot())
        ElementTree.register_namespace('', both.getroot().tag[1:].partition('}')[0])
        both.write(tmp_path / 'both.xml')
        monkeypatch.setenv(PROFILE, str(tmp_path / 'both.xml'))


@pytest.mark.parametrize('own', ['', '/own.xml'])
def test_its_servers_get_the_fast_dds_profile_unless_the_user_has_one(monkeypatch, own):
    monkeypatch.setenv(PROFILE, own)
    context, (*declarations, function) = LaunchContext(), describe().entities
    context.launch_configurations.update(vehicle='f1tenth', footprint=FOOTPRINT.partition(':=')[2])
    for each in declarations:
        each.execute(context)
    [[[name], [value]]] = function.execute(context)[-1].additional_env
    assert (name.text, value.text) == (PROFILE, own or str(CONFIG / 'nav2' / 'fastdds.xml'))


@pytest.fixture
def yard(make_rig, monkeypatch):
    monkeypatch.delenv('ROS_DISTRO', raising=False)  # a build from source may not set it
    with navigating(make_rig({'output.type': 'twist'})) as yard:
        yield yard


@pytest.mark.parametrize('victim', ['follow_path_server', 'bt_navigator'])
def test_it_stops_when_a_server_dies_and_others_may_then_drive(yard, victim):
    rig = yard.rig
    yard.go((24, 0, 0))
    rig.until(lambda: rig.plant.speed > 0.9)
    next(each for each in yard.launch.children() if victim in ' '.join(each.cmdline()[:2])).kill()
    rig.until(lambda: rig.commands[-1].speed == 0, 4)
    rig.run(2.5)
    teleop = Twist()
    teleop.linear.x = 0.5
    rig.insist(Twist, 'drive', teleop, lambda: rig.commands[-1].speed)
    rig.run(1)
    assert rig.commands[-1].speed == 0.5


def test_a_goal_that_the_navigator_has_given_up_is_not_driven(make_rig):
    rig, text = make_rig({'output.type': 'twist'}), (CONFIG / 'nav2' / 'params.yaml').read_text()
    (hasty := rig.folder / 'hasty.yaml').write_text(
        text.replace('server_timeout: 1000', 'server_timeout: 3')
    )
    with navigating(rig, f'nav2_params_file:={hasty}') as yard:
        yard.go((24, 0, 0), tree=plan_once(rig, 'planner_id', 'server_timeout="1000" planner_id'))
        rig.until(lambda: 'raise its default_server_timeout' in rig.log())
        assert not any(command.speed for command in rig.commands)


def plan_once(rig, old='<root', new='<root'):
    text = (CONFIG / 'nav2' / 'navigate_to_pose.xml').read_text().replace(old, new)
    text = text.replace('hz="1.0"', 'hz="0.001"').replace('retries="3"', 'retries="0"')
    (tree := rig.folder / 'once.xml').write_text(text)
    return str(tree)


def test_it_replans_round_an_obstacle_turns_back_and_passes_through_poses(yard):
    rig, goal = yard.rig, yard.go((9, 0, 0))
    rig.until(lambda: rig.plant.x > 1)
    yard.obstacle = 6 + 0j
    yard.assert_arrives(goal, 9, 0)
    assert yard.nearest > 0.15
    assert len(yard.plans) > 5
    yard.assert_arrives(yard.go((7.5, 0.5, 0)), 7.5, 0.5)
    assert min(command.speed for command in rig.commands) < -0.3
    yard.assert_arrives(yard.go((10, 2, 0), (13, 0, 0)), 13, 0)


def test_a_cancel_the_monitor_and_ctrl_c_each_stop_it(yard):
    rig, goal = yard.rig, yard.go((24, 0, 0))
    rig.until(lambda: rig.plant.speed > 0.9)
    goal.cancel_goal_async()
    rig.until(lambda: rig.commands[-1].speed == 0, 2)
    rig.run(1.5)
    assert rig.plant.speed < 0.01

    assert rig.set(LONGITUDINAL, 'path.timeout', 0).successful
    goal = yard.go((24, 0, 0), tree=plan_once(rig))  # so only the monitor sees the obstacle
    rig.until(lambda: rig.plant.speed > 0.9)
    yard.obstacle = complex(rig.plant.x + 2.5, rig.plant.y)
    assert yard.wait(goal.get_result_async()).status == GoalStatus.STATUS_ABORTED
    assert NOSE < yard.nearest < NOSE + 0.4

    yard.obstacle = 100j
    rig.run(1.5)
    yard.go((24, 0, 0))
    rig.until(lambda: rig.plant.speed > 0.9)
    yard.launch.send_signal(signal.SIGINT)
    rig.until(lambda: rig.commands[-1].speed == 0, 2)
