HOST := $(shell rustc -vV | sed -n 's/^host: //p')
TARGET ?= $(HOST)
CARGO_TARGET_DIR ?= target

# Naming the target, even the host's own, keeps crt-static away from macros, which cannot be static.
CARGO = RUSTFLAGS="$(RUSTFLAGS) -C target-feature=+crt-static" cargo
OPTIONS = --release --target $(TARGET) --target-dir "$(CARGO_TARGET_DIR)"

.PHONY: bot test

bot:
	$(if $(findstring linux,$(TARGET)),,$(error A container needs a Linux binary, not one for "$(TARGET)": see README.md))
	$(CARGO) build $(OPTIONS)
	mkdir -p dist
	install -m 755 "$(CARGO_TARGET_DIR)/$(TARGET)/release/bot" dist/bot

# The same options as the build, so that the dependencies are compiled once.
test:
	$(CARGO) test $(OPTIONS)
