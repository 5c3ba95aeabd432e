"""netproof-udp-drops: which UDP sockets drop, why, and what buffer would have held."""
