name: Released contest
players: 2
games: 4
submissions: {per_hour: 100}
bots:
  - {name: random, sample: random}
