"""The error that commands show as a message, without a traceback."""


class UserError(Exception):
    """Something that the user can mend. The message names the cause and, where known, the cure."""
