"""The machine and the client process: paths, files, processes and the client's own settings."""
