"""Measurements that are too slow, or too machine-bound, to be tests."""
