# Each engine compiles the model for itself, without libc. The unit tests take it as plain objects.
$(BUILD)/tests/unit: $(call objects,$(wildcard counters/sim/model/*.c counters/sim/model/*/*.c))
