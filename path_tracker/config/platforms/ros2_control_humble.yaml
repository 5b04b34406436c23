# The same on Humble; send drive to reference_unstamped.
/**:
  ros__parameters:
    output.type: twist
    output.angular_z: yaw_rate
