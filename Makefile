# `make` builds into $(BUILD); `make test-programs` adds what the tests run.
# CC, CFLAGS, CPPFLAGS, LDFLAGS, PKG_CONFIG and BUILD are yours to set.
VERSION := 0.2.0
BUILD ?= build
CFLAGS ?= -O2 -g

# A cross-compiler such as aarch64-linux-gnu-gcc comes with tools of the same prefix.
CROSS := $(patsubst %gcc,%,$(filter %-linux-gnu-gcc,$(filter-out $(shell uname -m)-%,$(notdir $(CC)))))
PKG_CONFIG ?= $(CROSS)pkg-config
ifeq ($(origin AR),default)
AR := $(CROSS)ar
endif

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wwrite-strings -Wvla -Wundef

# scripts/deps unpacks libunwind-dev here, where installing it would remove LLVM's libunwind.
UNPACKED_LIBUNWIND ?= $(if $(CROSS),,$(wildcard .deps/libunwind))
PACKAGES := papi jansson libdw libelf $(if $(UNPACKED_LIBUNWIND),,libunwind-ptrace libunwind-generic)
PROJECT_CFLAGS := -std=gnu11 -D_GNU_SOURCE -DPAPITREE_VERSION='"$(VERSION)"' -I. -I$(BUILD) \
	-idirafter packaging/fedora $(WARNINGS) $(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null)
PROJECT_LIBS := -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(PACKAGES) 2>/dev/null) -lpfm -lm -pthread
ifneq ($(UNPACKED_LIBUNWIND),)
PROJECT_CFLAGS += -isystem $(UNPACKED_LIBUNWIND)/include
PROJECT_LIBS += -L$(UNPACKED_LIBUNWIND)/lib -lunwind-ptrace -lunwind-generic
endif

# $(call compiles,HEADER,CONDITION) is empty unless the header is there and the condition holds.
compiles = $(shell echo '_Static_assert($(2), "");' | \
	$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) -include $(1) -fsyntax-only -xc - 2>/dev/null && echo yes)

OLD_HEADERS := $(if $(call compiles,linux/version.h,LINUX_VERSION_CODE >> 16 >= 6),,-include packaging/old_headers.h)
PROJECT_CFLAGS += $(OLD_HEADERS)

# What the build checks for first: a header, and the Debian package that has it.
HEADERS := stdio.h:libc6-dev papi.h:libpapi-dev perfmon/pfmlib.h:libpfm4-dev \
	jansson.h:libjansson-dev uthash.h:uthash-dev elfutils/libdwfl.h:libdw-dev \
	gelf.h:libelf-dev libunwind-ptrace.h:libunwind-dev libiberty/demangle.h:libiberty-dev

# The library and the self-check are built apart, and sim/'s sub-folders say what they add.
SOURCES := $(filter-out counters/library/% counters/self-check/%,$(wildcard base/*.c counters/*.c \
	counters/*/*.c report/*/*.c tracer/*.c tracer/*/*.c tracer/*/*/*.c))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(sort $(1)))

.DELETE_ON_ERROR:
.PHONY: all clean test-programs
all: $(BUILD)/papitree

# A part with rules of its own keeps them in a build.mk beside its code. It may append to
# SOURCES, PROJECT_CFLAGS, PROJECT_LIBS, HEADERS and LEFT_OUT, which are all read after this line.
# The tests' rules come last, as they use the whole of SOURCES.
PARTS := $(sort $(filter-out $(BUILD)/% build/%,$(wildcard */build.mk */*/build.mk */*/*/build.mk */*/*/*/build.mk)))
include $(filter-out tests/%,$(PARTS)) $(filter tests/%,$(PARTS))

$(BUILD)/papitree: $(call objects,$(SOURCES))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LIBS)

$(BUILD)/obj/%.o: %.c $(BUILD)/settings
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Whatever is compiled depends on this file, which is rewritten only when a setting changes.
settings := $(strip $(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(PROJECT_LIBS))
ifneq ($(settings),$(shell cat $(BUILD)/settings 2>/dev/null))
.PHONY: $(BUILD)/settings
endif
$(BUILD)/settings:
	@missing=; \
	command -v $(firstword $(PKG_CONFIG)) >/dev/null || missing=" $(PKG_CONFIG)"; \
	command -v $(firstword $(CC)) >/dev/null || missing="$$missing $(firstword $(CC))"; \
	[ -n "$$missing" ] || for pair in $(HEADERS); do \
		echo "#include <$${pair%:*}>" | \
			$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) -E -xc - >/dev/null 2>&1 || \
			missing="$$missing $${pair#*:}"; \
	done; \
	[ -z "$$missing" ] || { \
		echo "The build needs:$$missing. Run scripts/deps, or see docs/install.md for" \
			"the names of these Debian packages elsewhere." >&2; exit 1; }
	@$(PKG_CONFIG) --print-errors --exists $(PACKAGES)
	@for part in $(LEFT_OUT); do echo "Leaving out $$part." >&2; done
	@mkdir -p $(@D)
	@printf '%s\n' '$(subst ','\'',$(settings))' >$@

# For scripts: `make -s print-VERSION`.
print-%:
	$(info $($*))

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
