"""The inputs of a session's prefix, hashed at every start."""
