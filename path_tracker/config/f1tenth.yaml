# A 1:10 racer with a VESC.
# It moves at walking pace until you raise limits.max_speed.
/**:
  ros__parameters:
    start_enabled: true
    vehicle:
      wheelbase: 0.33
      max_steering_angle: 0.41
      max_steering_rate: 3.2
      min_speed: 0.3
    limits:
      max_speed: 1.0
      max_reverse_speed: 0.8
      max_acceleration: 2.5
      max_deceleration: 3.0
      max_lateral_acceleration: 5.0
      friction: 0.9
