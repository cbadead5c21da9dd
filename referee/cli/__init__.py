"""Parsing and printing. Commands import their work late, so that --help stays quick."""
