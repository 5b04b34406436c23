# f1tenth_gym_ros, whose pose is the centre of mass.
/**:
  ros__parameters:
    output.type: ackermann_stamped
    odometry.offset_x: 0.17145
    vehicle.min_speed: 0.0
    limits.max_reverse_speed: 0.45  # its model is unstable in reverse from 0.5 m/s
