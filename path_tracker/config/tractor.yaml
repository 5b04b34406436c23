# A farm tractor. It waits for the enable service before it moves.
# It moves at walking pace until you raise limits.max_speed.
/**:
  ros__parameters:
    start_enabled: false
    vehicle:
      wheelbase: 2.4
      max_steering_angle: 0.7
      max_steering_rate: 0.5
      min_speed: 0.0
    limits:
      max_speed: 1.0
      max_reverse_speed: 1.0
      max_acceleration: 0.7
      max_deceleration: 1.0
      max_lateral_acceleration: 1.0
      friction: 0.5
