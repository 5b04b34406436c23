import math

import pytest
from action_msgs.msg import GoalStatus, GoalStatusArray
from nav2_msgs.action import FollowPath
from nav2_msgs.msg import SpeedLimit
from nav_msgs.msg import Path as PathMessage
from rclpy.action import ActionClient
from rclpy.serialization import deserialize_message
from std_msgs.msg import Float64

from path_tracker import Path
from path_tracker.formats.ros import wire
from path_tracker.nodes import topics
from path_tracker.parameters import LATERAL, LONGITUDINAL
from test.ros.support import RING, assert_stops, until_cruising
from test.support import straight


class Client:
    def __init__(self, rig):
        self.rig, self.feedback = rig, []
        rig.start(LATERAL, LONGITUDINAL)
        rig.start('follow_path_server', values={'use_sim_time': False})
        self.client = ActionClient(rig.node, FollowPath, 'follow_path')
        rig.until(
            lambda: self.client.server_is_ready() and rig.status == 'waiting: waiting for a path'
        )
        rig.run(0.5)

    def send(self, path):
        message = deserialize_message(
            wire.write_path(wire.Poses((0, 0), 'map', wire.planar_poses(path.xy))), PathMessage
        )
        sent = self.client.send_goal_async(
            FollowPath.Goal(path=message), lambda each: self.feedback.append(each.feedback)
        )
        self.rig.until(sent.done)
        return sent.result()

    def outcome(self, goal):
        future = goal.get_result_async()
        self.rig.until(future.done)
        return future.result()


@pytest.fixture
def client(make_rig):
    client = Client(make_rig())
    yield client
    client.client.destroy()


def test_a_goal_is_pre_empted_without_slowing_and_the_last_one_succeeds(client):
    first = client.send(straight(20))
    until_cruising(client.rig)
    count, second = len(client.rig.commands), client.send(straight(6))
    assert client.outcome(first).status == GoalStatus.STATUS_ABORTED
    client.rig.run(0.5)
    assert min(command.speed for command in client.rig.commands[count:]) > 1.4
    feedback = getattr(client.feedback[-1], 'tracking_feedback', client.feedback[-1])
    assert (feedback.speed, feedback.distance_to_goal) == pytest.approx(
        (1.5, 6 - client.rig.plant.x), abs=0.4
    )
    assert client.outcome(second).status == GoalStatus.STATUS_SUCCEEDED
    assert client.rig.plant.x == pytest.approx(6, abs=0.05)


def test_speed_limits_and_cancel(client):
    rig, goal = client.rig, client.send(RING)
    for limit, speed in (
        (SpeedLimit(percentage=True, speed_limit=50.0), 0.75),
        (SpeedLimit(speed_limit=0.4), 0.4),
        (SpeedLimit(), 1.5),
    ):
        rig.insist(
            SpeedLimit,
            'nav2_speed_limit',
            limit,
            lambda speed=speed: abs(rig.plant.speed - speed) < 0.02,
        )
        rig.run(0.8)
        assert rig.plant.speed == pytest.approx(speed, abs=0.08)
    rig.insist(Float64, 'speed_limit', Float64(), lambda: 'limit is zero' in rig.status)
    rig.publish(SpeedLimit, 'nav2_speed_limit', SpeedLimit(speed_limit=0.8))
    assert rig.set(LONGITUDINAL, 'limits.max_speed', 1.51).successful
    rig.run(1.5)
    assert rig.commands[-1].speed == 0  # Nav2 does not lift an operator's stop
    rig.publish(Float64, 'speed_limit', Float64(data=math.inf))
    rig.run(2.5)
    assert rig.plant.speed == pytest.approx(0.8, abs=0.08)
    rig.publish(SpeedLimit, 'nav2_speed_limit', SpeedLimit())
    until_cruising(rig)
    assert_stops(rig, goal.cancel_goal_async)
    assert client.outcome(goal).status == GoalStatus.STATUS_CANCELED


def test_a_navigators_goal_is_driven_only_while_it_is_wanted(client):
    rig = client.rig
    navigator = topics.publisher(
        rig.node, GoalStatusArray, 'navigate_to_pose/_action/status', topics.LATCHED
    )

    def tell(status):
        navigator.publish(GoalStatusArray(status_list=[GoalStatus(status=status)]))

    rig.until(navigator.get_subscription_count)
    tell(GoalStatus.STATUS_EXECUTING)
    rig.run(0.5)
    client.send(RING)  # it never asks for the result, as after a timeout
    rig.until(lambda: 'default_server_timeout' in rig.log())
    assert not any(command.speed for command in rig.commands)
    outcome = client.send(RING).get_result_async()
    until_cruising(rig)
    assert_stops(rig, lambda: tell(GoalStatus.STATUS_CANCELED))
    assert outcome.result().status == GoalStatus.STATUS_ABORTED


def test_failures_abort_with_a_code_where_there_is_one(client):
    client.rig.held = True
    for path, code in ((Path([]), 103), (Path([(0, 0), (math.nan, 0)]), 103), (straight(5), 105)):
        outcome = client.outcome(client.send(path))
        assert outcome.status == GoalStatus.STATUS_ABORTED
        assert getattr(outcome.result, 'error_code', code) == code
