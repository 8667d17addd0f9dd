"""Everything that the client calls, behind one error boundary."""
