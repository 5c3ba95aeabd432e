"""Runs a scenario on the machines of either test driver."""
