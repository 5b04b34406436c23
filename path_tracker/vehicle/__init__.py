"""The vehicle model and the estimator that calibrates it."""
