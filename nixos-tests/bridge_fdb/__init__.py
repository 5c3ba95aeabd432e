"""A bridge whose forwarding database keeps changing."""
