"""A scenario that does whatever the test of the harness asks."""
