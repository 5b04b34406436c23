"""The yardstick for the nodes: plain rclpy that answers odometry with an empty command."""

import rclpy
from ackermann_msgs.msg import AckermannDriveStamped
from nav_msgs.msg import Odometry


def answer() -> None:
    rclpy.init()
    node = rclpy.create_node('bare')
    publisher = node.create_publisher(AckermannDriveStamped, 'drive', 1)
    node.create_subscription(
        Odometry,
        'odom',
        lambda odometry: publisher.publish(AckermannDriveStamped(header=odometry.header)),
        1,
    )
    rclpy.spin(node)
