"""Datagrams that are larger than the MTU."""
