"""One module per ordinary hook."""
