# Gazebo's AckermannSteering system, through ros_gz_bridge.
/**:
  ros__parameters:
    output.type: twist
    output.angular_z: yaw_rate
