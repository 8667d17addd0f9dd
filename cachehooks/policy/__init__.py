"""What to do about the cache, and when. Pure: the timer carries it out, and the replay steps through it."""
