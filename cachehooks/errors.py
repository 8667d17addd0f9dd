"""The error whose message is meant for the user."""


class UserError(Exception):
    """A request that cannot be answered; the message names the cause."""
