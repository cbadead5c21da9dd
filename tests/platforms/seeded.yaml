# Played on the host and in the machine. The exports must be the same.
players: 2
games: 12
seed: the same games on every platform
limits: {move_ms: 2000, startup_s: 300, wall_s: 60}
bots:
  - {name: random, sample: random}
  - {name: greedy, sample: greedy}
