"""Runs scripts of tools/testing/selftests/net from the kernel's own source."""
