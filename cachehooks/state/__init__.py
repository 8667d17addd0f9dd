"""What cachehooks keeps between runs."""
