# The Ackermann and bicycle steering controllers on Jazzy; send drive to their reference topic.
/**:
  ros__parameters:
    output.type: twist_stamped
    output.angular_z: yaw_rate
