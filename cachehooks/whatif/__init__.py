"""Replays real calls through a model of the cache under each policy."""
