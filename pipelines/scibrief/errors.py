"""Errors whose message is meant for the user, and is shown without a traceback."""


class ScibriefError(Exception):
    """The work could not be done. The message names the file, the place and the cause."""


class UsageError(ScibriefError, ValueError):
    """The call itself is wrong: a bad setting, an unknown name, a path that does not exist."""
