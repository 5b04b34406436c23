"""The vehicle model, and what turns a wanted motion into commands for it."""
