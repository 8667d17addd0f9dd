"""Generated sessions, for the demo, the tests and the benchmark."""
