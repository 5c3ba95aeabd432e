"""Mass teardown of network namespaces, and what it does to the rest of the machine."""
