# CACHEDIR.TAG keeps build/ out of the bot's version, and out of what is handed in.
build/Bot.class: $(wildcard *.java) Makefile
	@rm -rf build && mkdir build && touch build/CACHEDIR.TAG
	javac -encoding UTF-8 -d build *.java
