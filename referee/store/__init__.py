"""The results folder's database, and reading games back out of it."""
