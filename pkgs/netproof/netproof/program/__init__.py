"""Builds with Nix, and starts and gathers runs."""
