"""The static site: standings, a page a bot, and replays."""
