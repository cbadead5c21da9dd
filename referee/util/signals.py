"""The signals that ask a command to stop. The command acts on them, and its workers leave them to it."""

import signal

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
