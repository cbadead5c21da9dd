"""Handing units of work to cores and machines."""
