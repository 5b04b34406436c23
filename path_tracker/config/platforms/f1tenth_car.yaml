# The F1TENTH car on its particle filter, whose pose is the lidar's. For vesc_to_odom, set the offset to 0.
/**:
  ros__parameters:
    output.type: ackermann_stamped
    odometry.offset_x: 0.27
    vehicle.min_speed: 0.5
