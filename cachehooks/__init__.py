"""Prompt-cache warnings, diffs and reports for Claude Code."""

__version__ = "0.1.0"
