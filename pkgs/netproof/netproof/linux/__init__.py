"""Interfaces and formats of Linux, for use on a host or in a guest."""
