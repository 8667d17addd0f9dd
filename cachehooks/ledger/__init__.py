"""Every call and miss across many transcripts, each counted once."""
