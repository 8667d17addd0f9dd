"""Rates and the one cost function."""
