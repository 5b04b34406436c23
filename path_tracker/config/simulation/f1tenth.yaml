# Added to the preset of the same name in simulation: a brisk speed, and the plant.
/**:
  ros__parameters:
    start_enabled: true
    limits:
      max_speed: 6.0
    simulator:
      mass: 3.7
      front_stiffness: 6.0
      rear_stiffness: 7.5
      steering_delay: 0.05
      steering_time_constant: 0.06
      steering_offset: 0.01
      steering_gain: 0.95
      speed_delay: 0.03
      speed_time_constant: 0.15
      dead_band: 0.25
