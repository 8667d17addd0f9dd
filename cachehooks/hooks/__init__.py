"""One module per client event, behind one error boundary."""
