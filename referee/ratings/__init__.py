"""The statistics: Elo ratings, and the duel's sequential test."""
