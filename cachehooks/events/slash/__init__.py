"""The commands typed inside a session. A hook answers them, so they cost no request."""
