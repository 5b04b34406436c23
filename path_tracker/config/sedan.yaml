# A full-size car. It waits for the enable service before it moves.
# It moves at walking pace until you raise limits.max_speed.
/**:
  ros__parameters:
    start_enabled: false
    vehicle:
      wheelbase: 2.7
      max_steering_angle: 0.6
      max_steering_rate: 0.5
      min_speed: 0.0
    limits:
      max_speed: 1.0
      max_reverse_speed: 1.0
      max_acceleration: 2.0
      max_deceleration: 3.0
      max_lateral_acceleration: 3.5
      friction: 0.8
