"""The web site of `elevators serve`: its pages and its JSON API."""
