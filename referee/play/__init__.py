"""Playing games: asking bots, keeping their clocks and judging their faults."""
