"""Waypoints, the smooth legs made from them, and progress along those."""
