"""What the program and a run say to each other."""
