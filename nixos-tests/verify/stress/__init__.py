"""Races everything that the patches touch, on the debug kernel."""
