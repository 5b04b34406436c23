# AckermannSteering in Gazebo Fortress, whose steering always lags by 1 s. Later versions do by default.
/**:
  ros__parameters:
    output.type: twist
    output.angular_z: yaw_rate
    vehicle.steering_time_constant: 1.0
    vehicle.steering_delay: 0.02
