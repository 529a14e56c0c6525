SOURCES += $(wildcard counters/sim/channel/*.c)

# What runs inside the simulated process. Each engine compiles it for itself, without libc, and the
# unit tests take it as plain objects.
IN_TASK_SOURCES := $(wildcard counters/sim/model/*.c counters/sim/model/*/*.c counters/sim/channel/task/*.c)
$(BUILD)/tests/unit: $(call objects,$(IN_TASK_SOURCES))
