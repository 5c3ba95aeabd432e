"""Turns what a user gives to `netproof try` into plain diffs and config lines."""
