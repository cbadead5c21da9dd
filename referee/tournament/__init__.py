"""A whole run, from the file to the standings."""
