import time

import pytest
import rclpy
from builtin_interfaces.msg import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Float64

from path_tracker.nodes import topics
from path_tracker.nodes.base import Program
from path_tracker.nodes.executor import OrderlyExecutor


@pytest.fixture
def node():
    arguments = ['--ros-args', '-p', 'use_sim_time:=true', '-r', '/clock:=/dating/clock']
    rclpy.init(args=arguments, signal_handler_options=rclpy.signals.SignalHandlerOptions.NO)
    yield (node := Program('dating'))
    node.destroy_node()
    rclpy.shutdown()


def test_a_message_is_dated_between_the_ticks_of_a_simulators_clock(node):
    executor, dates = OrderlyExecutor(), {}
    executor.add_node(node)
    topics.subscribe(node, Float64, '~/number', lambda m: dates.setdefault(m.data, node.heard_at()))
    numbers, clock = (
        topics.publisher(node, Float64, '~/number'),
        topics.publisher(node, Clock, '/clock'),
    )

    def tick(seconds, until):
        end = time.monotonic() + 30
        while not until():
            assert time.monotonic() < end
            clock.publish(Clock(clock=Time(sec=seconds)))
            numbers.publish(Float64())
            executor.spin_once(0.01)

    tick(10, lambda: dates and node.seconds() == 10)
    time.sleep(0.5)
    numbers.publish(Float64(data=1.0))
    time.sleep(0.5)
    executor.spin_once(0.01)
    assert 1 not in dates
    tick(20, lambda: 1 in dates)
    assert dates[1] == pytest.approx(15, abs=3)
