HOST := $(shell rustc -vV | sed -n 's/^host: //p')
TARGET ?= $(HOST)
CARGO_TARGET_DIR ?= target
LINUX = $(findstring linux,$(TARGET))
BUILT = $(CARGO_TARGET_DIR)/$(TARGET)/release/bot

# Naming the target, even the host's own, keeps crt-static away from macros, which cannot be static.
CARGO = RUSTFLAGS="$(RUSTFLAGS) $(if $(LINUX),-C target-feature=+crt-static)" cargo
OPTIONS = --release --target $(TARGET) --target-dir "$(CARGO_TARGET_DIR)"

.PHONY: bot test

# build/bot plays as a process, and dist/bot in a container. CACHEDIR.TAG keeps build/ out of the bot's version.
bot:
	$(CARGO) build $(OPTIONS)
ifeq ($(TARGET),$(HOST))
	@mkdir -p build && touch build/CACHEDIR.TAG
	install -m 755 "$(BUILT)" build/bot
endif
ifneq ($(LINUX),)
	@mkdir -p dist
	install -m 755 "$(BUILT)" dist/bot
endif

# The same options as the build, so that the dependencies are compiled once.
test:
	$(CARGO) test $(OPTIONS)
