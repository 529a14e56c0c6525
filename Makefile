# `make` builds the program into build/; `make test-programs` adds what the tests run.
VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wwrite-strings -Wvla -Wundef
PACKAGES := papi jansson libdw libelf libunwind-ptrace libunwind-generic
PROJECT_CFLAGS := -std=gnu11 -D_GNU_SOURCE -DPAPITREE_VERSION='"$(VERSION)"' -I. -I$(BUILD) \
	$(WARNINGS) $(shell $(PKG_CONFIG) --cflags $(PACKAGES))
PROJECT_LIBS := -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lpfm -lm

SOURCES := $(wildcard base/*.c counters/*.c counters/sim/*.c report/*.c report/html/*.c \
	tracer/*.c tracer/cli/*.c tracer/stacks/*.c)
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

.PHONY: all clean test-programs
all: $(BUILD)/papitree

# A part with rules of its own keeps them in a build.mk beside its code.
include $(wildcard */build.mk */*/build.mk)

$(BUILD)/papitree: $(call objects,$(SOURCES))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LIBS)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
