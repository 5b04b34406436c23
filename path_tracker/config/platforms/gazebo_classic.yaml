# Gazebo Classic's ackermann_drive plugin.
/**:
  ros__parameters:
    output.type: twist
    output.angular_z: signed_steering_angle
