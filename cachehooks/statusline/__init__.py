"""The status line segment, and its place in the user's settings."""
