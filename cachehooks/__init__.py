"""Prompt-cache warnings, diffs and reports for Claude Code."""

__version__ = "0.2.0"
