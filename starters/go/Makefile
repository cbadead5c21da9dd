# Go itself knows what has changed. CACHEDIR.TAG keeps build/ out of the bot's version, and out of what is handed in.
.PHONY: bot
bot:
	@mkdir -p build && touch build/CACHEDIR.TAG
	go build -buildvcs=false -o build/bot .
