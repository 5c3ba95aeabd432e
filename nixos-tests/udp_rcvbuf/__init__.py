"""Bursts of datagrams that overflow a receive buffer."""
