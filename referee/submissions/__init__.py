"""Bots that entrants hand in: unpacking, checking and keeping them."""
