# Added to the preset of the same name in simulation: a brisk speed, and an ordinary used vehicle.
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
      steering_play: 0.015
      steering_asymmetry: 0.05
      steering_softening: 0.15
      position_wander: 0.012
      yaw_wander: 0.01
      pose_delay: 0.03
      stamp_jitter: 0.004
