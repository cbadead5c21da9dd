"""Small helpers that know nothing of the game: errors, text, files, addresses and signals."""
