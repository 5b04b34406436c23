# carla_ackermann_control. Limits stay unsent, because an acceleration of 1 or more turns its speed loop off.
/**:
  ros__parameters:
    output.type: ackermann
    output.send_limits: false
