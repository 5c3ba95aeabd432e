"""Prove Linux network patches in multi-node VM tests."""
