name: Released league
players: 2
games: 4
seed: the seed of the released league
sandbox: process
limits: {move_ms: 60, wall_s: 4}
bots:
  - {name: greedy, sample: greedy}
  - {name: Zoë, path: bots/noter.py, owner: zoe}
  - {name: crasher, path: bots/crasher.py}
  - {name: broken, path: bots/broken.py}
