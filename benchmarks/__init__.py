"""Speed and memory, measured beside the fastest peers: `make bench`."""
