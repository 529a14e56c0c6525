# The libFuzzer harnesses that scripts/fuzz runs. They need clang, and its coverage counters in CFLAGS.
FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzzers/%,$(wildcard tests/fuzz/*.c))

.PHONY: fuzzers
fuzzers: $(FUZZERS)

$(FUZZERS): $(BUILD)/fuzzers/%: $(call objects,tests/fuzz/%.c $(filter-out %/main.c,$(SOURCES)))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(PROJECT_LIBS)
