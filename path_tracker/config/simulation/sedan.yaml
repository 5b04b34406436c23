# Added to the preset of the same name in simulation: a brisk speed, and an ordinary used vehicle.
/**:
  ros__parameters:
    start_enabled: true
    limits:
      max_speed: 22.0
    simulator:
      mass: 1500.0
      position_noise: 0.01
      yaw_noise: 0.001
      steering_delay: 0.1
      steering_time_constant: 0.16
      speed_delay: 0.1
      speed_time_constant: 0.35
      steering_play: 0.004
      position_wander: 0.012
      yaw_wander: 0.002
      pose_delay: 0.04
      heading_bias: 0.01
