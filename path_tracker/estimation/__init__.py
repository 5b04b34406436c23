"""Follow the vehicle and learn its calibration, from odometry and from the commands sent."""
