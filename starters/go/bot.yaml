protocol: lines
command: build/bot
build: make
