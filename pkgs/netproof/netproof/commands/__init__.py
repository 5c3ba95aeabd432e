"""One module per command of the netproof program."""
