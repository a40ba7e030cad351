"""The error that users see."""


class UserError(Exception):
    """A failure whose message says what went wrong and what to do; the command prints it without a traceback."""
