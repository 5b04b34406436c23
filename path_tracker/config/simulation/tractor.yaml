# Added to the preset of the same name in simulation: a brisk speed, and an ordinary used vehicle.
/**:
  ros__parameters:
    start_enabled: true
    limits:
      max_speed: 3.0
    simulator:
      mass: 4000.0
      rate: 20.0
      position_noise: 0.012
      yaw_noise: 0.003
      front_stiffness: 4.0
      rear_stiffness: 5.0
      friction: 0.6
      steering_delay: 0.25
      steering_time_constant: 0.35
      steering_offset: -0.015
      steering_gain: 1.04
      speed_delay: 0.2
      speed_time_constant: 0.6
      steering_rate: 0.4
      steering_play: 0.03
      steering_dead_band: 0.005
      steering_asymmetry: 0.08
      position_wander: 0.01
      yaw_wander: 0.006
      heading_period: 0.1
      gap: 0.2
