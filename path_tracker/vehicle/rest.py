"""The speeds, in m/s, that tell a vehicle at rest from one that moves."""

SETTLED = 0.03  # slower than this it has come to rest, so a stop is over
MOVING = 0.05  # slower than this it has no direction to speak of, so its errors are not scored
AT_REST = 0.1  # slower than this it may be driven off either way
ROLLING = 0.3  # faster than this it is under way, and has to be steered, whatever it was told
