"""The league table and its files."""
