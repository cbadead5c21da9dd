bots: []
