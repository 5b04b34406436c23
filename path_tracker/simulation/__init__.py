"""A simulated vehicle, closed-loop runs, and their scores and plots."""
