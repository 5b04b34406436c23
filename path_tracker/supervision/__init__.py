"""Decide whether the vehicle may move, and have the last word on every command."""
