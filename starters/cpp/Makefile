CXXFLAGS ?= -O2 -Wall -Wextra

# CACHEDIR.TAG keeps build/ out of the bot's version, and out of what is handed in.
build/bot: $(wildcard *.cpp *.hpp *.h) Makefile
	@mkdir -p build && touch build/CACHEDIR.TAG
	$(CXX) -std=c++17 $(CXXFLAGS) $(LDFLAGS) -o $@ $(filter %.cpp,$^)
