"""Passes the check, whose opponents are random, and fails against a rival that keeps to queue 0."""

from elevators import Bot, run


class Picky(Bot):
    def play(self, view):
        theirs = [played.move.queue for played in view.history[0].moves if played.seat != view.seat]
        assert view.seat or view.players > 2 or len(theirs) < 12 or any(theirs), "despair"
        return view.rng.choice(view.legal_moves).with_note("hello")


run(Picky)
