"""From a bot as given to something a sandbox can start."""
