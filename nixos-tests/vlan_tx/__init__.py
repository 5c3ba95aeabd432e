"""Senders on every CPU, over VLANs on a multiqueue NIC."""
