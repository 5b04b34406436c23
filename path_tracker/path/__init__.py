"""Waypoints, the files that hold them, and the smooth legs made from them."""
