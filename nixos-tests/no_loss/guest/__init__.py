"""Workloads. Each runs in a namespace of its own, and returns what a user saw."""
