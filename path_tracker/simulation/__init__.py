"""A simulated vehicle, and closed-loop runs."""
