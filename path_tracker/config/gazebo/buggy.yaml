# The vehicle in world.sdf.
/**:
  ros__parameters:
    vehicle.wheelbase: 1.0
    vehicle.max_steering_angle: 0.5
