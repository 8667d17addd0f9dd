"""The alert for a user who has stepped away."""
