"""What changed in the prefix between two moments of a session, or between two sessions."""
