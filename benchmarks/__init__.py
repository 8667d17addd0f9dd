"""Times every interface beside the peers: `make bench`."""
