"""The workloads, which run inside the guests."""
