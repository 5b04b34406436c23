"""Steering: the controller, and one module for each law."""
