players: 3
games: 1
tables_per_bot: 2
sandbox: process
seed: the seed of the format 2 sample
bots:
  - {name: a, sample: random}
  - {name: b, sample: random}
  - {name: c, sample: collector}
  - {name: d, sample: random}
  - {name: e, sample: random}
