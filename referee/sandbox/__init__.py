"""Where a bot runs: a locked container or a plain process."""
