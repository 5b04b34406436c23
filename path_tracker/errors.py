"""The one error that users are meant to see."""


class InputError(ValueError):
    """A parameter, path or file that cannot be used. The message is one line naming the cause."""


class Unsupported(InputError):
    """A file is in no format that can be read."""


def printable(text: str) -> str:
    """Names from a file stay text: they neither break a line nor steer the terminal."""
    return ''.join(each if each.isprintable() else repr(each)[1:-1] for each in text)
