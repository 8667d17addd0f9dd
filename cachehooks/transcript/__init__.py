"""Reads the client's transcripts: rows in, calls out."""
