"""The yardstick for the nodes: plain rclpy that answers odometry with an empty command."""

import rclpy
from ackermann_msgs.msg import AckermannDriveStamped
from nav_msgs.msg import Odometry
from tf2_msgs.msg import TFMessage


def answer() -> None:
    """With use_sim_time it listens to /clock, and to /tf too."""
    rclpy.init()
    node = rclpy.create_node('bare')
    publisher = node.create_publisher(AckermannDriveStamped, 'drive', 1)
    node.create_subscription(
        Odometry,
        'odom',
        lambda odometry: publisher.publish(AckermannDriveStamped(header=odometry.header)),
        1,
    )
    if node.get_parameter('use_sim_time').value:
        node.create_subscription(TFMessage, '/tf', lambda _: None, 100)
    rclpy.spin(node)
