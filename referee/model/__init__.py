"""Plain records that several layers share: settings, programs, games, faults and seeds."""
