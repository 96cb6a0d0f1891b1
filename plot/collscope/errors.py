class InputError(Exception):
    """The request cannot be drawn; the message says why, and what to try."""


class MachineError(Exception):
    """The machine stopped the `collscope` program, as an unreadable file does."""
