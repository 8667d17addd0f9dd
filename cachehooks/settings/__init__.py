"""config.toml: its schema, its validation and its stored result."""
