SOURCES += $(wildcard counters/sim/valgrind/*.c)

# The tool is a program of its own: Valgrind's core, tool/ and IN_TASK_SOURCES, without libc. It is left
# out where Valgrind's headers and static libraries for the target are missing.
valgrind_variable = $(shell $(PKG_CONFIG) --variable=$(1) valgrind 2>/dev/null)
SIM_ARCH := $(call valgrind_variable,arch)
SIM_MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null)))
SIM_LIBS := $(shell $(PKG_CONFIG) --libs valgrind 2>/dev/null)
sim_library = $(firstword $(wildcard $(patsubst -L%,%/lib$(1)-$(SIM_ARCH)-linux.a,$(filter -L%,$(SIM_LIBS)))))

# The store needs nothing of Valgrind, and is unit-tested.
$(BUILD)/tests/unit: $(call objects,counters/sim/valgrind/tool/instrumentation/store.c)

SIM_FOUND := $(and $(filter amd64-x86_64 arm64-aarch64,$(SIM_ARCH)-$(SIM_MACHINE)),$(call sim_library,coregrind))

# The tool reaches into Valgrind's core. These are its files for which this Valgrind lacks a symbol.
SIM_UNFIT := $(if $(SIM_FOUND),$(shell $(CROSS)nm -gP $(SIM_FOUND) $(call sim_library,vex) 2>/dev/null | \
	awk -f counters/sim/valgrind/tool/unfit.awk - $(wildcard counters/sim/valgrind/tool/*.[ch] counters/sim/valgrind/tool/*/*.[ch])))
SIM_BLOCKERS := $(filter-out %/shortcuts.c %/hints.c,$(SIM_UNFIT))

ifneq ($(SIM_BLOCKERS),)
$(warning Leaving out the Valgrind engine: this Valgrind lacks symbols for $(SIM_BLOCKERS))
else ifneq ($(SIM_FOUND),)
SIM_TOOL := $(BUILD)/libexec/papitree/sim-$(SIM_ARCH)-linux
SIM_REFERENCE := $(BUILD)/tests/sim-reference/libexec/papitree/sim-$(SIM_ARCH)-linux

SIM_SOURCES := $(filter-out $(SIM_UNFIT),$(wildcard counters/sim/valgrind/tool/*.c counters/sim/valgrind/tool/*/*.c) $(IN_TASK_SOURCES))
SIM_REFERENCE_SOURCES := tests/sim-reference/no_store.c $(filter-out %/store.c,$(SIM_SOURCES))

# The user's CFLAGS are for programs that have a libc: sanitizers and hardening can't work here.
SIM_CFLAGS := -std=gnu11 -D_GNU_SOURCE -U_FORTIFY_SOURCE -I. $(WARNINGS) -O2 -g \
	$(patsubst -I%,-isystem%,$(shell $(PKG_CONFIG) --cflags valgrind)) \
	-fno-stack-protector -fno-builtin -fno-pie -fno-strict-aliasing \
	$(if $(filter arm64,$(SIM_ARCH)),-mno-outline-atomics) \
	-DVGA_$(SIM_ARCH)=1 -DVGO_linux=1 -DVGP_$(SIM_ARCH)_linux=1 -DVGPV_$(SIM_ARCH)_linux_vanilla=1
SIM_LDFLAGS := -static -nodefaultlibs -nostartfiles -u _start -Wl,-z,noexecstack \
	-Wl,-Ttext-segment=$(call valgrind_variable,valt_load_address)

sim_objects = $(patsubst %.c,$(BUILD)/obj/sim-tool/%.o,$(1))
sim_wraps = $$(sed -n 's/^WRAP([^,]*, \([A-Za-z0-9_]*\),.*/-Wl,--wrap=\1/p' $(1))

sim_link = $(CC) $(SIM_LDFLAGS) -o $@ $^ $(call sim_wraps,$(1)) $(SIM_LIBS) $(call sim_library,gcc-sup)

all: $(SIM_TOOL)
test-programs: $(SIM_REFERENCE) $(BUILD)/tests/sim-reference/papitree

$(SIM_TOOL): $(call sim_objects,$(SIM_SOURCES))
	@mkdir -p $(@D)
	$(call sim_link,$(SIM_SOURCES))

$(SIM_REFERENCE): $(call sim_objects,$(SIM_REFERENCE_SOURCES))
	@mkdir -p $(@D)
	$(call sim_link,$(SIM_REFERENCE_SOURCES))

# A copy of papitree finds the simulator that lies beside it.
$(BUILD)/tests/sim-reference/papitree: $(BUILD)/papitree
	install -D $< $@

$(BUILD)/obj/sim-tool/%.o: %.c $(BUILD)/settings
	@mkdir -p $(@D)
	$(CC) $(SIM_CFLAGS) -MMD -MP -c -o $@ $<
endif
