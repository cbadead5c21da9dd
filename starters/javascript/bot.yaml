protocol: lines
command: node bot.js
