# The F1TENTH car on its particle filter, whose pose is the lidar's. For vesc_to_odom, set the offset to 0.
/**:
  ros__parameters:
    output.type: ackermann_stamped
    output.dead_man: true  # the joystick sends zero over `drive` unless its button is held
    odometry.offset_x: 0.27
    vehicle.min_speed: 0.5
    vehicle.max_steering_angle: 0.26  # the stock vesc.yaml clips the servo at 0.31 left and 0.26 right
