"""How the cache behaves and what to do about it. Pure: the time is passed in."""
