"""Draws results for a terminal or a browser."""
