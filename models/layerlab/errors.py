"""The error that the command line shows as one message, without a traceback."""


class InputError(ValueError):
    """Something that the user can put right: a setting, a file, a connection."""
