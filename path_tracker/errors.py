"""The one error that users are meant to see."""


class InputError(ValueError):
    """A parameter, path or file that cannot be used. The message is one line naming the cause."""


class Unsupported(InputError):
    """A file is in no format that can be read."""
