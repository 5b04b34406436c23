/**:
  ros__parameters:
    output.type: pedals
    simulator.grade: 0.03
