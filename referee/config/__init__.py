"""The files that an organiser writes."""
