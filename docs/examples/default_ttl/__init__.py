"""The TTL that a node gives its packets."""
