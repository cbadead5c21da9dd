"""The two ways a command fails. A bot's faults are results, not errors: see model/faults.py."""


class BadInput(Exception):
    """The user can mend this. The message names the cause and the way out."""


class HostError(Exception):
    """Docker, the disk or a worker failed. It is never a bot's fault and never a result."""
